#include "../../config/scratch_file.hpp"
#include "operator.hpp"
#include "vendor/topology/topology_file.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::vector<std::string> check_plan(Operator& op, const std::string& plan) {
  return Operator::lines(op.ask("cabling check", {{"plan", "plan"}, {"upload", plan}}).at("differences"));
}

std::string dump_of(Operator& op) { return std::string(op.ask("topology").at("topology").as_string()); }

TEST(Baseline, ADeadSpineIsAProblemThroughARestartAndAFailoverUntilItReturns) {
  Operator op;
  op.fabric().unlink(op.fabric().id("spine2"));
  op.cluster.settle();
  const auto problem = op.ask("problems").at("problems").at(0);
  EXPECT_THAT(op.problems(), ElementsAre(StartsWith("switch_missing: switch spine2 is missing")));
  EXPECT_EQ(problem.at("lost_gbps"), 8 * 200.0);
  EXPECT_EQ(op.ask("status").at("health"), "degraded");

  op.master->kill();
  op.master = &op.cluster.bring_up();
  EXPECT_EQ(op.ask("problems").at("problems").at(0), problem);
  support::Manager& standby = op.cluster.start({}, "h31");
  op.cluster.settle();
  std::exchange(op.master, &standby)->kill();
  op.cluster.run_for(10s);
  EXPECT_EQ(op.ask("problems").at("problems").at(0), problem);

  op.fabric().relink(op.fabric().id("spine2"));
  op.cluster.settle();
  EXPECT_THAT(op.problems(), IsEmpty());
}

TEST(Baseline, AnAcceptanceOutlastsAnSmThatMissedIt) {
  Operator op;
  support::Manager& other = op.cluster.start({}, "h31");
  op.fabric().unlink(op.at("leaf1", 6));
  op.cluster.settle();
  other.kill();
  EXPECT_THAT(Operator::lines(op.ask("cabling accept").at("accepted")),
              ElementsAre(StartsWith("link_missing")));
  EXPECT_THAT(op.problems(), IsEmpty());
  support::Manager& again = op.cluster.start({}, "h31");
  op.cluster.settle();
  std::exchange(op.master, &again)->kill();
  op.cluster.run_for(10s);
  EXPECT_THAT(op.problems(), IsEmpty());
}

TEST(Baseline, AMasterWithABlankDiskDoesNotEraseWhatItsStandbyKnows) {
  Operator op;
  op.fabric().unlink(op.fabric().id("spine2"));
  op.cluster.settle();
  op.master->stop();
  config::Config senior;
  senior.election.priority = 9;
  support::Manager& blank = op.cluster.bring_up(senior, "h31");
  op.master = &op.cluster.start();
  op.cluster.settle();
  blank.kill();
  op.cluster.run_for(10s);
  EXPECT_THAT(op.problems(), ElementsAre(HasSubstr("spine2 is missing")));
}

TEST(Baseline, AnAbsentHostIsListedAndIsNoProblem) {
  Operator op;
  op.fabric().unlink(op.fabric().id("h9"));
  op.fabric().swap_cables(op.at("leaf3", 1), op.at("leaf4", 1));
  op.cluster.settle();
  EXPECT_THAT(op.problems(), IsEmpty());
  const auto result = op.ask("cabling check");
  EXPECT_EQ(result.at("problem_count"), 0);
  EXPECT_THAT(Operator::lines(result.at("absent_hosts")),
              ElementsAre(HasSubstr("h9 is missing from leaf2[2]")));
}

TEST(Baseline, ASwapIsAProblemAndLeavesNoneWhenUndone) {
  Operator op;
  op.fabric().swap_cables(op.at("leaf1", 5), op.at("leaf1", 6));
  op.cluster.settle();
  EXPECT_THAT(op.problems(),
              ElementsAre(AllOf(StartsWith("miscabled"), HasSubstr("leaf1[5] and leaf1[6] are swapped"))));
  op.fabric().swap_cables(op.at("leaf1", 5), op.at("leaf1", 6));
  op.cluster.settle();
  EXPECT_THAT(op.problems(), IsEmpty());
}

TEST(Baseline, AnObserverLearnsAndKeepsOneToo) {
  Operator op;
  op.master = &op.cluster.start({}, "h31", support::Mode::kObserve);
  op.cluster.settle();
  op.master->stop();
  op.fabric().unlink(op.at("leaf1", 6));
  op.cluster.settle();
  op.master = &op.cluster.start({}, "h31", support::Mode::kObserve);
  op.cluster.settle();
  EXPECT_THAT(op.problems(), ElementsAre(StartsWith("link_missing")));
  op.ask("cabling accept");
  EXPECT_THAT(op.problems(), IsEmpty());
  EXPECT_FALSE(op.cluster.disk("h31").file);
  EXPECT_THAT(op.refusal("simulate pull", {{"target", "spine1"}}), HasSubstr("this fabric is real"));
}

TEST(Baseline, ADamagedFileIsSetAsideAndStopsNothing) {
  Operator op;
  op.master->stop();
  op.cluster.disk("h0").records_file.file->back() ^= 1;
  op.master = &op.cluster.bring_up();
  EXPECT_TRUE(op.cluster.disk("h0").records_file.damaged_file);
  EXPECT_EQ(op.ask("cabling check").at("cables"), 64);
}

TEST(CablingCheck, NamesEachDifferenceOnce) {
  sim::Topology planned = sim::fat_tree2(8);
  planned.cut(planned.at("leaf7", 4));
  planned.cut(planned.at("leaf6", 4));
  sim::Topology built = planned;
  set_rate(built, "leaf5", 2, {4, LinkSpeed::kEdr});
  built.link(built.at("leaf7", 4), {built.add_host("stranger"), 1});
  Operator op(std::move(built));
  op.fabric().swap_cables(op.at("leaf1", 5), op.at("leaf2", 6));
  op.fabric().unlink(op.fabric().id("spine3"));
  op.fabric().unlink(op.at("leaf3", 7));
  op.fabric().move_cable(op.at("leaf6", 1), op.at("leaf6", 4));
  op.fabric().unlink(op.fabric().id("h9"));
  op.cluster.settle();
  EXPECT_THAT(check_plan(op, sim::format_topology(planned)),
              ElementsAre(StartsWith("switch_missing: switch spine3 is missing"),
                          AllOf(StartsWith("link_missing"), HasSubstr("leaf3[7]"), HasSubstr("spine2[4]")),
                          AllOf(StartsWith("swapped"), HasSubstr("leaf1[5]"), HasSubstr("leaf2[6]")),
                          StartsWith("moved: h24[1] leads to leaf6[4], and should lead to leaf6[1]"),
                          AllOf(StartsWith("slow"), HasSubstr("leaf5[2]"), HasSubstr("4xEDR")),
                          StartsWith("extra: host stranger"), StartsWith("host_missing: host h9")));
}

TEST(CablingCheck, ADumpMatchesWhateverTheNodesAreCalled) {
  sim::Topology topology = sim::fat_tree2(4);
  for (sim::NodeId id = 0; id < topology.nodes().size(); ++id)
    topology.node(id).description =
        topology.node(id).is_switch() ? "Quantum Mellanox Technologies" : "localhost HCA-1";
  topology.node(topology.id("h7")).device_id = wire::kAggregationNodeDevice;
  Operator op(std::move(topology));
  const std::string dump = dump_of(op);
  EXPECT_THAT(check_plan(op, dump), IsEmpty());
  op.fabric().set_description(op.fabric().id("h2"), "gpu2 mlx5_0");
  op.cluster.settle();
  EXPECT_THAT(check_plan(op, dump), IsEmpty());
}

// Of rail_fabric(2, 2).
std::string rail_sheet() {
  std::string sheet = "Name,Port,Name,Port\n";
  for (int leaf = 0; leaf < 4; ++leaf) {
    for (int slot = 0; slot < 2; ++slot) {
      sheet += fmt::format("GPU{},{},leaf{},{}\n", leaf / 2 * 2 + slot, leaf % 2 + 1, leaf, slot + 1);
      sheet += fmt::format("leaf{},{},top{},{}\n", leaf, slot + 3, slot, leaf + 1);
    }
  }
  return sheet;
}

TEST(CablingCheck, ASheetNamesServersAndUnmanagedSwitches) {
  sim::Topology topology = rail_fabric(2, 2);
  for (const char* const spine : {"spine0", "spine1"})
    topology.node(topology.id(spine)).description = "Quantum Mellanox Technologies";
  Operator op(std::move(topology));
  EXPECT_THAT(check_plan(op, rail_sheet()), IsEmpty());
  op.fabric().swap_cables(op.at("leaf2", 1), op.at("leaf3", 1));
  op.fabric().unlink(op.fabric().id("h1"));
  op.cluster.settle();
  EXPECT_THAT(check_plan(op, rail_sheet()),
              ElementsAre(HasSubstr("the cables in leaf2[1] and leaf3[1] are swapped"),
                          HasSubstr("host GPU1 mlx5_0 is missing from leaf0[2]")));
  EXPECT_THAT(op.refusal("cabling check", {{"plan", "p"}, {"upload", rail_sheet() + "leaf0,3,leaf1,9\n"}}),
              HasSubstr("p:18: MF0;leaf0:MQM9701/U1[3] has a cable already, in line 3"));
}

TEST(CablingCheck, AConfiguredPlanStandsInForTheBaseline) {
  sim::Topology topology = sim::fat_tree2(4);
  const config::ScratchFile plan(sim::format_topology(topology));
  topology.cut(topology.at("leaf1", 3));
  topology.cut(topology.at("leaf1", 1));
  config::Config config;
  config.cabling.plan = plan.path();
  Operator op(std::move(topology), config);
  EXPECT_THAT(op.problems(), ElementsAre(StartsWith("link_missing")));
  EXPECT_EQ(op.ask("cabling check").at("problem_count"), 2);
  config.cabling.plan += ".lost";
  op.master->reload(config);
  op.cluster.settle();
  EXPECT_THAT(op.problems(), ElementsAre(StartsWith("cabling_plan"), StartsWith("link_missing")));
}

TEST(OddLinks, OneBelowItsLikeIsAProblemUntilAcceptedButSplitPortsAreNot) {
  sim::Topology topology = sim::leaf_spine(2, 2, 8);
  set_rate(topology, "leaf0", 3, {2, LinkSpeed::kHdr});
  set_rate(topology, "leaf0", 4, {2, LinkSpeed::kHdr});
  set_rate(topology, "leaf1", 3, {2, LinkSpeed::kHdr});
  set_rate(topology, "leaf1", 6, {4, LinkSpeed::kEdr});
  Operator op(std::move(topology));
  EXPECT_THAT(op.problems(), ElementsAre(StartsWith("narrow: leaf1[3]"), StartsWith("slow: leaf1[6]")));
  EXPECT_EQ(op.ask("cabling check").at("problem_count"), 2);
  op.ask("cabling accept");
  EXPECT_THAT(op.problems(), IsEmpty());
}

TEST(Events, OutlastARestartAndAFailoverAndAreFoundByNodeAndTime) {
  Operator op;
  op.fabric().unlink(op.at("leaf1", 6));
  op.cluster.run_for(10min);
  op.fabric().relink(op.at("leaf1", 6));
  op.cluster.settle();
  const auto story = ElementsAre(StartsWith("link_down"), StartsWith("problem: "), StartsWith("link_up"),
                                 StartsWith("problem_cleared"));
  EXPECT_THAT(op.events({{"node", "leaf1"}}), story);
  op.master->kill();
  op.master = &op.cluster.bring_up();
  support::Manager& standby = op.cluster.start({}, "h31");
  op.cluster.settle();
  EXPECT_THAT(op.events({{"node", "leaf1"}}), story);
  std::exchange(op.master, &standby)->kill();
  EXPECT_THAT(op.events({{"node", "leaf1"}}), story);
  EXPECT_THAT(op.events({{"node", "leaf"}}), IsEmpty());
  EXPECT_EQ(op.events({{"node", "spine1"}, {"since", "5m"}}).size(), 2U);
  EXPECT_EQ(op.events({{"node", "spine1"}, {"until", "1970-01-01 01:05"}}).size(), 2U);
  EXPECT_THAT(op.refusal("events", {{"since", "yesterday"}}), HasSubstr("is not a time"));
}

TEST(Events, ACableBehindAFaultHasNotGoneDown) {
  Operator op;
  for (PortNumber port = 5; port <= 8; ++port) op.fabric().unlink(op.at("leaf1", port));
  op.cluster.settle();
  op.fabric().relink(op.at("leaf1", 5));
  op.cluster.settle();
  EXPECT_THAT(op.events({{"node", "h5"}}), ElementsAre(StartsWith("out_of_sight"), StartsWith("in_sight")));
  EXPECT_THAT(op.events(), Contains(StartsWith("link_down")).Times(4));
}

TEST(Events, AVerdictOnACableBeginsAndEnds) {
  Operator op;
  op.ask("simulate errors", {{"port", "leaf1[6]"}});
  op.cluster.run_for(6min);
  EXPECT_THAT(
      op.events({{"node", "spine1"}}),
      ElementsAre(AllOf(StartsWith("problem: "), HasSubstr("1000 symbol")), StartsWith("problem_cleared")));
}

TEST(Events, AreBoundedAndRoutineOnesPushNoOthersOut) {
  const vendor::VirtualClock clock;
  daemon::Archive archive(clock);
  daemon::EventLog log(archive);
  log.add({.kind = "problem"});
  for (std::size_t count = 0; count < 3 * daemon::EventLog::kMostEvents; ++count) {
    log.add({.kind = "link_up", .is_routine = true});
    if (count % 1000 == 0) log.store();
  }
  log.store();
  const std::vector<daemon::Event> kept = daemon::EventLog(archive).after(0);
  EXPECT_EQ(kept.size(), daemon::EventLog::kMostEvents + 1);
  EXPECT_EQ(kept.front().kind, "problem");
  EXPECT_EQ(kept.back().id, log.last().id);
  EXPECT_LT(archive.ids(daemon::ChunkKind::kEvents).size(), 90U);
}

}  // namespace
}  // namespace ibsmd::control
