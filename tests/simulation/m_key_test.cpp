#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "tests/support/client.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using wire::PortInfo;

// By protection level.
struct MKeys : testing::TestWithParam<std::uint8_t> {
  static config::Config keyed(std::uint64_t key) {
    config::Config config;
    config.keys.m_key = Key(key);
    config.keys.m_key_protection = GetParam();
    return config;
  }

  static void expect_key_everywhere(Cluster& cluster, std::uint64_t key) {
    for (const sim::PortRef port : cluster.judge().endports()) {
      ASSERT_EQ(cluster.fabric().port(port).info[PortInfo::kMKey], Key(key))
          << cluster.fabric().nodes().name_of(port);
      ASSERT_EQ(cluster.fabric().port(port).info[PortInfo::kMKeyProtection], GetParam());
    }
    ASSERT_TRUE(cluster.sound());
  }
};

TEST_P(MKeys, AreSetWithoutAViolationAndAppearInNoLog) {
  Cluster cluster(sim::fat_tree2(4));
  config::Config config = keyed(0xC0FFEE);
  Manager& manager = cluster.bring_up(config);
  config.election.priority = 0;
  Manager& standby = cluster.start(config, "h7");
  cluster.fabric().reboot(cluster.fabric().id("h3"));
  cluster.fabric().reboot(cluster.fabric().id("spine0"));
  cluster.run_for(30s);
  expect_key_everywhere(cluster, 0xC0FFEE);
  EXPECT_TRUE(standby.is_in(wire::SmState::kStandby)) << standby.log();
  EXPECT_EQ(cluster.fabric().statistics().m_key_violations, 0);
  EXPECT_THAT(manager.log(), testing::Not(testing::ContainsRegex("c0ffee|C0FFEE|12648430")));
}

TEST_P(MKeys, AChangeSurvivesACrashAfterAnySet) {
  for (std::size_t sets = 1;; ++sets) {
    Cluster cluster(sim::leaf_spine(2, 1, 2));
    Manager& manager = cluster.bring_up(keyed(0xA));
    cluster.fabric().reset_statistics();
    manager.reload(keyed(0xB));
    if (!cluster.run_until([&] { return cluster.fabric().statistics().sets.total() >= sets; }, 1s)) {
      EXPECT_GT(sets, 7);
      return expect_key_everywhere(cluster, 0xB);
    }
    manager.kill();
    // Whether the administrator goes on to a third key, or gives keys up.
    const std::uint64_t next = sets % 2 == 0 ? 0xC : 0;
    Manager& successor = cluster.bring_up(keyed(next));
    ASSERT_EQ(successor.problems(), "") << "after Set " << sets;
    expect_key_everywhere(cluster, next);
  }
}

TEST_P(MKeys, ATrapDuringARestartIsRepressedWithTheKey) {
  Cluster cluster(sim::fat_tree2(4));
  cluster.bring_up(keyed(0xC0FFEE)).kill();
  Manager& manager = cluster.start(keyed(0xC0FFEE));
  ASSERT_TRUE(cluster.run_until([&] { return manager.is_in(wire::SmState::kDiscovering); }));
  cluster.fabric().reset_statistics();
  cluster.fabric().raise_trap(cluster.fabric().endport("leaf0"), wire::TrapNumber::kLinkChanged);
  cluster.settle();
  EXPECT_EQ(cluster.fabric().statistics().m_key_violations, 0);
  EXPECT_EQ(cluster.fabric().unrepressed_traps(), 0);
}

TEST_P(MKeys, RepressingWithAWrongKeyStartsNoEndlessExchange) {
  Cluster cluster(sim::fat_tree2(4));
  cluster.bring_up(keyed(0xC0FFEE)).kill();
  Manager& manager = cluster.start(keyed(0xBEEF));
  ASSERT_TRUE(cluster.run_until([&] { return manager.is_in(wire::SmState::kDiscovering); }));
  // It gets no further, and so knows no port's key.
  cluster.fabric().faults().on_smp = [](const sim::Journey&, wire::Mad& mad) {
    return mad[wire::Mad::kAttribute] == wire::Notice::kAttribute ? sim::Fate::kDeliver : sim::Fate::kDrop;
  };
  cluster.fabric().reset_statistics();
  cluster.fabric().raise_trap(cluster.fabric().endport("leaf0"), wire::TrapNumber::kLinkChanged);
  cluster.run_for(100ms);
  EXPECT_THAT(cluster.fabric().statistics().m_key_violations,
              testing::AllOf(testing::Gt(0), testing::Lt(10)));
}

TEST_P(MKeys, AChangeSurvivesLostReplies) {
  Cluster cluster(sim::fat_tree2(4));
  Manager& manager = cluster.bring_up(keyed(0xA));
  cluster.fabric().faults().reply_loss = 0.2;
  manager.reload(keyed(0xB));
  cluster.run_for(2s);
  cluster.fabric().faults().reply_loss = 0;
  cluster.run_for(60s);
  expect_key_everywhere(cluster, 0xB);
}

TEST_P(MKeys, AStandbyLearnsTheNewKeyBeforeAnyPortDoes) {
  Cluster cluster(sim::fat_tree2(4));
  Manager& master = cluster.bring_up(keyed(0xA));
  Manager& standby = cluster.start(keyed(0xA), "h7");
  cluster.settle();
  cluster.fabric().reset_statistics();
  master.reload(keyed(0xB));
  ASSERT_TRUE(cluster.run_until([&] { return cluster.fabric().statistics().sets.total() >= 6; }));
  master.kill();
  cluster.run_for(60s);
  EXPECT_TRUE(standby.has_swept()) << standby.log();
  expect_key_everywhere(cluster, 0xB);
}

TEST_P(MKeys, AStandbyStopsShowingTheOldKey) {
  Cluster cluster(sim::fat_tree2(4));
  Manager& master = cluster.bring_up(keyed(0xA));
  Manager& standby = cluster.start(keyed(0xA), "h7");
  cluster.settle();
  // Its own port is the last to get the new key, after the standby has read the fabric again.
  const sim::PortRef own = cluster.fabric().endport("h7");
  cluster.fabric().faults().on_smp = [own](const sim::Journey& journey, wire::Mad& mad) {
    return journey.to == own && mad[wire::Mad::kMethod] == wire::Method::kSet ? sim::Fate::kDrop
                                                                              : sim::Fate::kDeliver;
  };
  master.reload(keyed(0xB));
  standby.reload(keyed(0xB));
  cluster.run_for(10s);
  cluster.fabric().faults().on_smp = nullptr;
  cluster.run_for(60s);
  expect_key_everywhere(cluster, 0xB);
  cluster.fabric().reset_statistics();
  cluster.run_for(30s);
  EXPECT_EQ(cluster.fabric().statistics().m_key_violations, 0) << master.log() << standby.log();
  EXPECT_TRUE(standby.is_in(wire::SmState::kStandby));
}

TEST_P(MKeys, APortWithAnUnknownKeyIsReportedOnceAndRetriedWithBackoff) {
  Cluster cluster(sim::star(3));
  const sim::PortRef locked = cluster.fabric().endport("h2");
  {
    Client client(cluster, "h0");
    PortInfo info = client.get<PortInfo>(locked, 1).value().unchanged();
    info.set(PortInfo::kLid, Lid(9)).set(PortInfo::kMasterSmLid, Lid(9));
    client.set(locked, info.set(PortInfo::kMKey, Key(0xBAD)).set(PortInfo::kMKeyProtection, GetParam()), 1);
  }
  Manager& manager = cluster.bring_up(keyed(0xA));
  if (GetParam() == 0) return expect_key_everywhere(cluster, 0xA);  // it shows its key to anybody

  EXPECT_THAT(manager.problems(),
              testing::AllOf(testing::HasSubstr("leaf0[3]"), testing::HasSubstr("M_Key")));
  EXPECT_TRUE(cluster.judge().ignore(locked.node).whole());
  cluster.run_for(100s);
  const std::string log = manager.log();
  cluster.fabric().reset_statistics();
  cluster.run_for(320s);
  EXPECT_EQ(manager.log(), log);
  EXPECT_LT(cluster.fabric().statistics().timeouts, 60);
}

TEST_P(MKeys, AViolationDoesNotLetTheLeaseRunOut) {
  Cluster cluster(sim::fat_tree2(4));
  config::Config config = keyed(0xA);
  config.keys.m_key_lease = 3s;
  cluster.bring_up(config);
  Client intruder(cluster, "h3");
  EXPECT_FALSE(intruder.set(cluster.fabric().endport("h6"), PortInfo(), 1));
  cluster.run_for(4s);
  intruder.m_key = Key(0xA);
  EXPECT_EQ(intruder.get<PortInfo>(cluster.fabric().endport("h6"), 1).value()[PortInfo::kMKeyProtection],
            GetParam());
}

INSTANTIATE_TEST_SUITE_P(Protection, MKeys, testing::Values(0, 1, 2));

}  // namespace
}  // namespace ibsmd::support
