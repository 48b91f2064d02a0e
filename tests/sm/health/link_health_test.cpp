#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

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
  for (const sm::LinkProblem& problem : manager.daemon().health().problems()) {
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

TEST_F(Health, ErrorsOfTrainingAfterARestartAreNotHeldAgainstTheCable) {
  fabric.reboot(trunk.node);
  fabric.add_to_counter(trunk, Counter::kSymbolErrors, 40'000);
  next_round();
  EXPECT_EQ(tally().errors()[sm::PortError::kSymbol], 40'000);
  EXPECT_THAT(problem_lines(manager), IsEmpty());
  fabric.add_to_counter(trunk, Counter::kSymbolErrors, 100);
  next_round();
  EXPECT_THAT(problem_lines(manager), ElementsAre(HasSubstr("100 symbol")));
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

TEST_F(Health, AShutdownThatWaitsForAStandbyReadsNoMore) {
  Manager& standby = cluster.start({}, "h9");
  cluster.settle();
  const std::uint64_t before = poller().counters().readings;
  ASSERT_TRUE(cluster.run_until([&] { return poller().counters().readings > before; }, 120s));
  cluster.remove(standby.daemon().reactor());
  manager.daemon().stop();
  cluster.run_for(1ms);
  const std::uint64_t readings = poller().counters().readings;
  cluster.run_for(200ms);
  ASSERT_TRUE(manager.is_running());
  EXPECT_EQ(poller().counters().readings, readings);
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

// The counters are old: they were full before this SM came.
struct FullFromTheStart : testing::Test {
  FullFromTheStart() {
    cluster.fabric().add_to_counter(port, Counter::kSymbolErrors, 70'000);
    cluster.fabric().add_to_counter(port, Counter::kLinkDowned, 192);
    cluster.fabric().add_to_counter(port, Counter::kRelayErrors, 49'151);
  }

  Cluster cluster{sim::leaf_spine(2, 2, 1)};
  sim::PortRef port = cluster.fabric().at("leaf1", 2);
  sm::Place place{cluster.fabric().node("leaf1").guid, 2};
  const std::string evidence =
      "error counters of leaf1[2] are full or nearly so: symbol 65535, link_downed 192;";
};

TEST_F(FullFromTheStart, TheyAreRecordedBeforeTheyAreReset) {
  Manager& manager = cluster.bring_up();
  ASSERT_TRUE(
      cluster.run_until([&] { return cluster.fabric().port(port).counter(Counter::kSymbolErrors) == 0; }));
  EXPECT_THAT(manager.log(), HasSubstr("warning: " + evidence));
  cluster.run_for(130s);
  const sm::LinkHealth& health = manager.daemon().health();
  ASSERT_EQ(health.full_counters().size(), 1);
  const sm::FullCounters& record = health.full_counters().at(place);
  EXPECT_EQ(record.port_name, "leaf1[2]");
  EXPECT_THAT(record.values.counts, ElementsAre(65'535, 0, 192, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(record.resets, 1);
  EXPECT_EQ(health.poller().tally(place)->errors()[sm::PortError::kSymbol], 65'535);
  EXPECT_THAT(problem_lines(manager), IsEmpty()) << "they may be years old";
}

TEST_F(FullFromTheStart, NothingIsResetWhenItIsForbiddenAndTheLogSaysItOnce) {
  config::Config config;
  config.health.reset_full_counters = false;
  Manager& manager = cluster.bring_up(config);
  cluster.run_for(200s);
  EXPECT_EQ(cluster.fabric().port(port).counter(Counter::kSymbolErrors), 70'000);
  EXPECT_EQ(cluster.fabric().port(port).counter(Counter::kLinkDowned), 192);
  EXPECT_EQ(manager.daemon().health().full_counters().at(place).resets, 0);
  ASSERT_THAT(manager.log(), HasSubstr(evidence));
  EXPECT_EQ(manager.log().find(evidence), manager.log().rfind(evidence));
}

TEST(ManyFullCounters, AreAllInTheLog) {
  Cluster cluster(sim::star(60));
  for (PortNumber number = 1; number <= 60; ++number)
    cluster.fabric().add_to_counter(cluster.fabric().at("leaf0", number), Counter::kVl15Dropped, 60'000);
  Manager& manager = cluster.bring_up();
  cluster.run_for(10s);
  for (int number = 1; number <= 60; ++number)
    EXPECT_THAT(manager.log(),
                HasSubstr(fmt::format("leaf0[{}] are full or nearly so: vl15_dropped 60000", number)));
}

// Makes agents acknowledge each reset of counters and carry out none.
struct IgnoredResets final : vendor::Port {
  explicit IgnoredResets(std::unique_ptr<vendor::Port> port) : inner(std::move(port)) {}
  const vendor::PortIdentity& identity() const override { return inner->identity(); }
  void claim_is_sm() override { inner->claim_is_sm(); }
  vendor::SendResult send(const vendor::Address& to, std::span<const std::uint8_t> bytes,
                          vendor::Patience patience) override {
    wire::Mad mad = wire::Mad::from(bytes);
    if (mad[wire::Mad::kClass] != wire::MadClass::kPerformance) return inner->send(to, bytes, patience);
    return inner->send(to, mad.set(wire::Mad::kMethod, wire::Method::kGet).bytes, patience);
  }
  vendor::ReceiveResult receive(vendor::Message& into) override { return inner->receive(into); }
  void when_readable(std::function<void()> handler) override { inner->when_readable(std::move(handler)); }

  std::unique_ptr<vendor::Port> inner;
};

TEST(AFullCounterThatCannotBeReset, IsNotTakenForNewErrors) {
  Cluster cluster(sim::leaf_spine(2, 2, 1));
  cluster.fabric().add_to_counter(cluster.fabric().at("leaf1", 2), Counter::kSymbolErrors, 65'535);
  Manager manager(cluster, cluster.fabric().endport("h0"), {}, support::Mode::kManage, nullptr,
                  [](auto port) { return std::make_unique<IgnoredResets>(std::move(port)); });
  cluster.run_for(130s);
  const sm::CounterPoller::Counters& counters = manager.daemon().health().poller().counters();
  EXPECT_EQ(counters.resets, 3);
  EXPECT_EQ(counters.errors[sm::PortError::kSymbol], 0);
  EXPECT_THAT(problem_lines(manager), IsEmpty());
}

// The round has a reset in it, and a closer look beside it. False once all of it fits in `events`.
bool stop_in_round_after(std::size_t events, bool has_silent_nodes) {
  Cluster cluster(sim::leaf_spine(2, 1, 1));
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();
  const sm::CounterPoller::Counters& counters = manager.daemon().health().poller().counters();
  EXPECT_EQ(counters.readings, 0);
  fabric.add_to_counter(fabric.at("leaf0", 2), Counter::kSymbolErrors, 65'535);
  fabric.raise_trap(fabric.at("leaf1", 2), wire::TrapNumber::kLinkIntegrity);
  cluster.run_for(10ms);
  for (const char* const node : {"h1", "leaf1"}) fabric.faults(fabric.id(node)).silent = has_silent_nodes;
  for (std::size_t event = 0; event < events; ++event) cluster.step();
  if (counters.rounds != 0) {
    EXPECT_NE(counters.resets, 0);
    EXPECT_EQ(counters.failures != 0, has_silent_nodes);
    return false;
  }
  manager.daemon().stop();
  // Less than one try of a request for counters, so none is waited for.
  EXPECT_TRUE(cluster.run_until([&] { return !manager.is_running(); }, 500ms)) << "after event " << events;
  EXPECT_EQ(manager.daemon().exit_code(), 0) << "after event " << events;
  EXPECT_EQ(manager.daemon().pool().in_use(), 0) << "after event " << events;
  return true;
}

TEST(StopAfterEveryEventOfACounterRound, EndsAtOnceWhetherNodesAnswerOrNot) {
  for (const bool has_silent_nodes : {false, true}) {
    std::size_t events = 0;
    while (stop_in_round_after(events, has_silent_nodes) && !HasFailure()) ++events;
    EXPECT_GT(events, 50);
  }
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
