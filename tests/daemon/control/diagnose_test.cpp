#include "operator.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::vector<std::string> causes_of(Operator& op, const std::string& hosts) {
  return Operator::lines(op.ask("diagnose", {{"hosts", hosts}}).at("causes"));
}

// The job runs on leaves 1 and 2. Worse faults lie elsewhere, and a slight one on its own way.
Operator& with_distractions(Operator& op) {
  op.fabric().unlink(op.at("leaf7", 5));
  op.fabric().unlink(op.fabric().id("h30"));
  op.cluster.settle();
  op.ask("simulate errors", {{"port", "leaf6[6]"}});
  op.ask("simulate traffic", {{"port", "leaf5[7]"}});
  op.ask("simulate errors", {{"port", "leaf2[8]"}, {"count", "3"}});
  op.cluster.settle();
  return op;
}

const auto kSlightErrors = AllOf(StartsWith("errors"), HasSubstr("leaf2[8]"));

TEST(Diagnose, RanksANarrowHostLinkFirst) {
  sim::Topology topology = sim::fat_tree2(8);
  set_rate(topology, "leaf1", 2, {1, LinkSpeed::kHdr});
  Operator op(std::move(topology));
  op.ask("simulate traffic", {{"port", "leaf1[2]"}});
  EXPECT_THAT(
      causes_of(with_distractions(op), "h[4-11]"),
      ElementsAre(AllOf(StartsWith("narrow"), HasSubstr("h5")), StartsWith("congested"), kSlightErrors));
}

TEST(Diagnose, RanksANoisyCableFirstWhetherOrNotItIsHeldDown) {
  for (const auto hold_down : {0s, 300s}) {
    config::Config config;
    config.health.hold_down = hold_down;
    Operator op(sim::fat_tree2(8), config);
    op.ask("simulate errors", {{"port", "leaf1[6]"}});
    EXPECT_THAT(causes_of(with_distractions(op), "h[4-11]"),
                ElementsAre(AllOf(HasSubstr("leaf1[6]"), HasSubstr("1000 symbol")), kSlightErrors));
  }
}

TEST(Diagnose, RanksACongestedCableFirst) {
  Operator op;
  op.ask("simulate traffic", {{"port", "leaf1[6]"}});
  EXPECT_THAT(causes_of(with_distractions(op), "h[4-11]"),
              ElementsAre(StartsWith("congested: leaf1[6]"), kSlightErrors));
}

TEST(Diagnose, RanksALostUplinkFirst) {
  Operator op;
  op.ask("simulate pull", {{"target", "leaf1[6]"}});
  EXPECT_THAT(
      causes_of(with_distractions(op), "h[4-11]"),
      ElementsAre(StartsWith("lost_uplink: leaf1 lacks 25% of its uplinks: leaf1[6]"), kSlightErrors));
  EXPECT_THAT(Operator::lines(op.ask("diagnose", {{"hosts", "h[4-11]"}}).at("events")),
              Contains(StartsWith("link_down")));
  EXPECT_THAT(causes_of(op, "h[4-7]"), IsEmpty());
  op.ask("simulate restore", {{"target", "leaf1[6]"}});
  op.cluster.run_for(1min);
  EXPECT_THAT(causes_of(op, "h[4-11]"), ElementsAre(kSlightErrors));
}

TEST(Diagnose, AnUpperLinkCountsOnlyForAJobThatLeavesItsPod) {
  Operator op(sim::fat_tree3(4));
  op.ask("simulate pull", {{"target", "spine0-0[3]"}});
  op.cluster.settle();
  EXPECT_THAT(causes_of(op, "h[0-3]"), IsEmpty());
  EXPECT_THAT(causes_of(op, "h[0-7]"), ElementsAre(StartsWith("lost_uplink: spine0-0 lacks 50%")));
}

TEST(Diagnose, AServerIsAllItsAdaptersEvenThoseThatAreGone) {
  Operator op(rail_fabric(2, 2));
  op.ask("simulate pull", {{"target", "gpu3 mlx5_1"}});
  op.cluster.settle();
  EXPECT_THAT(causes_of(op, "gpu[2-3]"), ElementsAre(StartsWith("host_down: gpu3 mlx5_1[1]")));
  EXPECT_EQ(op.ask("diagnose", {{"hosts", "gpu[2-3]"}}).at("host_links").as_array().size(), 3U);
  EXPECT_EQ(op.ask("links", {{"node", "gpu2"}}).at("links").as_array().size(), 2U);
  EXPECT_EQ(op.ask("what-if", {{"target", "gpu2"}}).at("hosts_cut_off").as_array().size(), 2U);
  EXPECT_EQ(op.ask("ports", {{"node", "leaf3"}}).at("ports").as_array().size(), 4U);
  EXPECT_THAT(op.refusal("diagnose", {{"hosts", "gpu[3-5]"}}), HasSubstr("never had gpu4, gpu5"));
}

TEST(Top, GivesMeasuredRatesWithEitherKindOfWaitCounter) {
  for (const bool is_wide : {true, false}) {
    sim::Topology topology = sim::fat_tree2(4);
    topology.node(topology.id("leaf1")).capabilities.wide_transmit_wait = is_wide;
    Operator op(std::move(topology));
    EXPECT_EQ(op.ask("top").at("measured_ports"), 0);
    op.fabric().set_load(op.at("leaf1", 3), {.bytes_per_second = 5e9, .wait_ticks_per_second = 1.5e7});
    op.fabric().set_load(op.at("leaf2", 4), {.bytes_per_second = 20e9});
    // Long enough to fill 32 bits several times.
    op.cluster.run_for(20min);
    const auto top = op.ask("top");
    ASSERT_EQ(top.at("busiest").as_array().size(), 2U);
    EXPECT_EQ(top.at_pointer("/busiest/0/from/name"), "leaf2");
    EXPECT_NEAR(top.at_pointer("/busiest/0/utilisation").to_number<double>(), 0.8, 0.01);
    EXPECT_NEAR(top.at_pointer("/busiest/1/transmit_gbps").to_number<double>(), 40, 0.5);
    EXPECT_NEAR(top.at_pointer("/most_congested/0/wait_per_second").to_number<double>(), 1.5e7, 2e5);
    EXPECT_NEAR(
        op.ask("ports", {{"node", "spine1[3]"}}).at_pointer("/ports/0/receive_gbps").to_number<double>(), 160,
        1);
  }
}

TEST(Ports, SayWhyTheyAreNotActive) {
  Operator op(sim::leaf_spine(2, 2, 3));
  op.ask("simulate errors", {{"port", "leaf1[4]"}, {"count", "7"}});
  op.fabric().unlink(op.at("leaf1", 1));
  op.fabric().faults(op.fabric().id("h4")).silent = true;
  op.fabric().reboot(op.fabric().id("h4"));
  op.cluster.run_for(10s);
  const auto ports = op.ask("ports", {{"node", "leaf1"}, {"problems", ""}}).at("ports").as_array();
  ASSERT_EQ(ports.size(), 3U);
  EXPECT_EQ(ports[0].at("state"), "Down");
  EXPECT_THAT(serialize(ports[0].at("reason")),
              HasSubstr("no cable, or the far end is off; it led to h3[1] until"));
  EXPECT_EQ(ports[1].at("state"), "Init");
  EXPECT_THAT(serialize(ports[1].at("reason")), HasSubstr("the node behind leaf1[2] does not answer"));
  EXPECT_EQ(serialize(ports[2].at("errors")), R"({"symbol":7})");
}

}  // namespace
}  // namespace ibsmd::control
