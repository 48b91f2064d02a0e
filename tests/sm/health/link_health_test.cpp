#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "vendor/sim/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using sim::Counter;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> problem_lines(Manager& manager) {
  std::vector<std::string> lines;
  for (const sm::LinkProblem& problem : manager.daemon().link_problems()) {
    lines.push_back(fmt::format("{} {} {}: {}", problem.kind_name(), problem.one.name, problem.other.name,
                                problem.symptom));
  }
  return lines;
}

void flap(Cluster& cluster, sim::PortRef end, int times, Duration pause) {
  for (int count = 0; count < times; ++count) {
    cluster.fabric().unlink(end);
    if (pause != 0s) cluster.run_for(pause);
    cluster.fabric().relink(end);
    if (pause != 0s) cluster.run_for(pause);
  }
  cluster.settle();
}

struct Health : testing::Test {
  Health() { cluster.settle(); }

  bool is_trunk_used() const {
    const sim::NodeId leaf2 = fabric.id("leaf2");
    return std::ranges::any_of(cluster.judge().endports(), [&](sim::PortRef endport) {
      const auto uplink = fabric.topology().node(endport.node).ports[endport.port].peer;
      const Lid lid = fabric.port(endport).info[wire::PortInfo::kLid];
      return uplink && uplink->node == leaf2 && fabric.node("leaf1").linear_table[lid.value] == trunk.port;
    });
  }
  const sm::CounterPoller& poller() { return manager.daemon().health().poller(); }
  const sm::PortTally& tally() { return *poller().tally({fabric.node("leaf1").guid, trunk.port}); }
  void next_round() { cluster.run_for(61s); }

  Cluster cluster{sim::fat_tree2(8)};
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();
  sim::PortRef trunk = fabric.at("leaf1", 6);
};

TEST_F(Health, ASoundFabricIsReadOnceARoundAndNeverWritten) {
  EXPECT_EQ(poller().counters().readings, 128);
  next_round();
  EXPECT_EQ(poller().counters().readings, 256);
  EXPECT_EQ(poller().counters().failures + poller().counters().resets, 0);
  EXPECT_THAT(problem_lines(manager), IsEmpty());
}

TEST_F(Health, AFlappingCableIsHeldDownAndReturns) {
  ASSERT_TRUE(is_trunk_used());
  flap(cluster, trunk, 10, 200ms);
  EXPECT_THAT(problem_lines(manager), ElementsAre(AllOf(HasSubstr("flapping"), HasSubstr("leaf1[6]"),
                                                        HasSubstr("spine1["), HasSubstr("10 times"))));
  EXPECT_FALSE(is_trunk_used());
  EXPECT_TRUE(cluster.sound());
  cluster.run_for(310s);
  EXPECT_THAT(problem_lines(manager), IsEmpty());
  EXPECT_TRUE(is_trunk_used());
}

TEST_F(Health, FlapsThatTheSweepMergesAreCountedByThePorts) {
  flap(cluster, trunk, 10, 0s);
  EXPECT_THAT(problem_lines(manager), ElementsAre(HasSubstr("10 times")));
}

TEST_F(Health, SeveralWitnessesDoNotMultiplyAFlap) {
  fabric.add_to_counter(trunk, Counter::kSymbolErrors, 60'000);
  flap(cluster, trunk, 4, 10ms);
  next_round();
  EXPECT_THAT(problem_lines(manager), IsEmpty());
}

TEST_F(Health, ARelapseDoublesTheTerm) {
  flap(cluster, trunk, 5, 10ms);
  cluster.run_for(310s);
  flap(cluster, trunk, 5, 10ms);
  cluster.run_for(310s);
  EXPECT_FALSE(is_trunk_used());
  cluster.run_for(300s);
  EXPECT_TRUE(is_trunk_used());
}

TEST_F(Health, ErrorsConvictOnlyAtTheLimit) {
  fabric.add_to_counter(trunk, Counter::kSymbolErrors, 99);
  next_round();
  EXPECT_THAT(problem_lines(manager), IsEmpty());
  fabric.add_to_counter(trunk, Counter::kReceiveErrors, 1);
  next_round();
  EXPECT_THAT(problem_lines(manager), ElementsAre(HasSubstr("100 symbol or receive errors at leaf1[6]")));
  EXPECT_FALSE(is_trunk_used());
}

TEST_F(Health, ErrorTrapsConvict) {
  fabric.trap_storm(trunk, wire::TrapNumber::kLinkIntegrity, 5, 100ms);
  cluster.settle();
  EXPECT_THAT(problem_lines(manager), ElementsAre(HasSubstr("erroring leaf1[6]")));
}

TEST_F(Health, AFullCounterIsResetOnceAndCountsOn) {
  fabric.add_to_counter(trunk, Counter::kTransmitDiscards, 1'000'000);
  fabric.add_to_counter(trunk, Counter::kRelayErrors, 3);
  next_round();
  fabric.add_to_counter(trunk, Counter::kTransmitDiscards, 5);
  next_round();
  EXPECT_EQ(tally().errors()[sm::PortError::kTransmitDiscard], 65'535 + 5);
  EXPECT_EQ(poller().counters().resets, 1);
  EXPECT_EQ(fabric.port(trunk).counter(Counter::kRelayErrors), 3);
  EXPECT_THAT(problem_lines(manager), IsEmpty()) << "congestion is no fault of the cable";
}

TEST_F(Health, TrafficIsCountedBeyond32Bits) {
  fabric.add_to_counter(trunk, Counter::kTransmitWords, 60'000'000'000);
  next_round();
  EXPECT_EQ(tally().traffic()->transmitted_bytes, 240'000'000'000);
  EXPECT_NEAR(tally().transmitted_bytes_per_second(), 4e9, 1e7);
}

TEST_F(Health, AReloadCanReleaseTheRoutesAndStopThePolling) {
  flap(cluster, trunk, 5, 10ms);
  config::Config config;
  config.health.hold_down = config.health.poll_interval = 0s;
  manager.reload(config);
  cluster.settle();
  const std::uint64_t readings = poller().counters().readings;
  next_round();
  EXPECT_EQ(poller().counters().readings, readings);
  EXPECT_TRUE(is_trunk_used());
  EXPECT_THAT(problem_lines(manager), ElementsAre(HasSubstr("flapping")));
}

TEST_F(Health, AStandbyReadsNothing) {
  Manager& standby = cluster.start({}, "h9");
  next_round();
  ASSERT_TRUE(standby.is_in(wire::SmState::kStandby));
  EXPECT_EQ(standby.daemon().health().poller().counters().readings, 0);
}

TEST(HealthOfAnOnlyUplink, CutsNoHostOffAndBlamesNoCableBehindIt) {
  Cluster cluster(sim::leaf_spine(2, 1, 2));
  Manager& manager = cluster.bring_up();
  flap(cluster, cluster.fabric().at("leaf1", 3), 10, 200ms);
  EXPECT_THAT(problem_lines(manager), ElementsAre(HasSubstr("leaf1[3]")));
  EXPECT_TRUE(cluster.sound());
}

TEST(Training, ALinkBelowWhatBothEndsCanDoIsReported) {
  using wire::Mad;
  using wire::PortInfo;
  Cluster cluster(sim::star(4));
  cluster.fabric().faults().on_smp = [](const sim::Journey&, Mad& mad) {
    if (mad[Mad::kAttribute] != PortInfo::kAttribute || !is_response(mad[Mad::kMethod]))
      return sim::Fate::kDeliver;
    PortInfo info = PortInfo::from(mad[wire::Smp::kData].bytes);
    if ((mad[Mad::kModifier] & 0xFF) == 2) info.set(PortInfo::kWidthActive, 1);
    if ((mad[Mad::kModifier] & 0xFF) == 3) info.set(PortInfo::kExtendedSpeedActive, 2);
    mad.set(wire::Smp::kData, wire::SmpData::from(info.bytes));
    return sim::Fate::kDeliver;
  };
  Manager& manager = cluster.bring_up();
  EXPECT_THAT(problem_lines(manager),
              ElementsAre("narrow leaf0[2] h1[1]: runs at 1xHDR, though both ends can do 4x",
                          "slow leaf0[3] h2[1]: runs at 4xEDR, though both ends can do HDR"));
}

TEST(PortTally, IgnoresThePastAndOutlivesAResetByOthers) {
  sm::PortTally tally;
  for (const int value : {500, 510, 4, 6}) {
    tally.record(
        wire::PortCounters().set(wire::PortCounters::kSymbolErrors, static_cast<std::uint16_t>(value)),
        TimePoint());
  }
  EXPECT_EQ(tally.errors()[sm::PortError::kSymbol], 10 + 4 + 2);
}

}  // namespace
}  // namespace ibsmd::support
