#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "tests/support/client.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using wire::SmControl;
using wire::SmInfo;
using wire::SmState;

config::Config at_priority(std::uint8_t priority) {
  config::Config config;
  config.election.priority = priority;
  return config;
}

struct Election : testing::Test {
  Manager& join(std::uint8_t priority, std::string_view node) {
    Manager& manager = cluster.start(at_priority(priority), node);
    cluster.settle();
    return manager;
  }

  void expect_master(const Manager& manager, std::string_view node) {
    EXPECT_TRUE(manager.is_in(SmState::kMaster)) << manager.log();
    EXPECT_TRUE(Judge(fabric, fabric.endport(node)).whole()) << manager.log();
    EXPECT_EQ(fabric.port("h5").info[wire::PortInfo::kMasterSmLid], fabric.port(node).lid());
  }

  Duration time_until_master(const Manager& manager) {
    const TimePoint start = cluster.now();
    EXPECT_TRUE(cluster.run_until([&] { return manager.has_swept(); })) << manager.log();
    return cluster.now() - start;
  }

  std::optional<wire::Status> command(std::string_view node, SmControl control, Key key = Key(1)) {
    SmInfo sender;
    sender.set(SmInfo::kGuid, fabric.port("h0").guid)
        .set(SmInfo::kSmKey, key)
        .set(SmInfo::kState, SmState::kMaster);
    return Client(cluster, "h3").set(fabric.endport(node), sender, static_cast<std::uint32_t>(control));
  }

  Cluster cluster{sim::fat_tree2(4)};
  sim::Fabric& fabric = cluster.fabric();
};

TEST_F(Election, AnswersSmInfoWithItsKeyAndARisingCount) {
  join(9, "h0");
  Client client(cluster, "h3");
  const SmInfo first = client.get<SmInfo>(fabric.endport("h0")).value();
  EXPECT_EQ(first[SmInfo::kGuid], fabric.port("h0").guid);
  EXPECT_EQ(first[SmInfo::kPriority], 9);
  EXPECT_EQ(first[SmInfo::kState], SmState::kMaster);
  EXPECT_EQ(first[SmInfo::kSmKey], Key(1));
  EXPECT_GT(client.get<SmInfo>(fabric.endport("h0")).value()[SmInfo::kActivity], first[SmInfo::kActivity]);
}

TEST_F(Election, ALesserSmStandsByAndConfiguresNothing) {
  Manager& master = join(5, "h0");
  std::size_t sets = 0;
  fabric.faults().after_set = [&](const sim::Journey& journey, const wire::Mad&) {
    sets += journey.from.node == fabric.id("h7");
  };
  Manager& standby = join(1, "h7");
  fabric.unlink(fabric.id("spine0"));
  cluster.run_for(30s);
  EXPECT_TRUE(standby.is_in(SmState::kStandby)) << standby.log();
  EXPECT_EQ(sets, 0);
  expect_master(master, "h0");
}

TEST_F(Election, ABetterSmIsHandedTheSubnet) {
  Manager& first = join(1, "h0");
  Manager& better = join(5, "h7");
  EXPECT_TRUE(first.is_in(SmState::kStandby)) << first.log();
  expect_master(better, "h7");
}

TEST_F(Election, AmongThoseThatStartTogetherTheLowestGuidWins) {
  Manager& third = cluster.start({}, "h7");
  Manager& second = cluster.start({}, "h4");
  Manager& first = join(0, "h2");
  expect_master(first, "h2");
  EXPECT_TRUE(second.is_in(SmState::kStandby) && third.is_in(SmState::kStandby));
}

TEST_F(Election, ADeadProcessIsReplacedAtOnce) {
  Manager& master = join(5, "h0");
  Manager& standby = join(1, "h7");
  master.kill();
  EXPECT_LT(time_until_master(standby), 300ms);
  expect_master(standby, "h7");
}

TEST_F(Election, ADeadHostIsReplacedOnceItsPortIsSilent) {
  Manager& master = join(5, "h0");
  Manager& standby = join(1, "h7");
  master.kill();
  fabric.unlink(fabric.id("h0"));
  EXPECT_LT(time_until_master(standby), 1500ms);
  expect_master(standby, "h7");
}

TEST_F(Election, AHungMasterIsWaitedForAndThenReplaced) {
  Manager& master = join(5, "h0");
  Manager& standby = join(1, "h7");
  cluster.remove(master.daemon().reactor());
  cluster.run_for(2s);
  cluster.add(master.daemon().reactor());
  cluster.run_for(10s);
  EXPECT_THAT(standby.log(), testing::Not(testing::HasSubstr("master of the subnet")));

  cluster.remove(master.daemon().reactor());
  EXPECT_GT(time_until_master(standby), 3s);
  expect_master(standby, "h7");

  cluster.add(master.daemon().reactor());
  cluster.run_for(10s);
  expect_master(master, "h0");
  EXPECT_TRUE(standby.is_in(SmState::kStandby));
}

TEST_F(Election, AMasterThatWakesUndoesWhatAnotherDidMeanwhile) {
  Manager& master = join(5, "h0");
  Manager& standby = join(1, "h7");
  cluster.remove(master.daemon().reactor());
  cluster.run_for(10s);
  ASSERT_TRUE(standby.has_swept());
  standby.kill();
  cluster.add(master.daemon().reactor());
  cluster.run_for(1s);
  expect_master(master, "h0");
}

TEST_F(Election, AStoppingMasterHandsOver) {
  Manager& master = join(5, "h0");
  Manager& standby = join(1, "h7");
  EXPECT_EQ(master.stop(), 0);
  EXPECT_LT(time_until_master(standby), 20ms);
  expect_master(standby, "h7");
}

TEST_F(Election, TheMasterReturnsIfTheTargetOfItsHandoverDies) {
  Manager& first = join(1, "h0");
  Manager& better = cluster.start(at_priority(5), "h7");
  ASSERT_TRUE(cluster.run_until([&] { return better.is_in(SmState::kMaster); }));
  better.kill();
  cluster.settle();
  expect_master(first, "h0");
}

TEST_F(Election, ASubnetThatSplitsAndMergesEndsWithOneMaster) {
  Manager& better = join(5, "h0");
  Manager& lesser = join(1, "h7");
  for (const PortNumber uplink : std::array<PortNumber, 2>{3, 4}) fabric.unlink(fabric.at("leaf3", uplink));
  cluster.run_for(15s);
  EXPECT_TRUE(better.is_in(SmState::kMaster) && lesser.is_in(SmState::kMaster));
  for (const PortNumber uplink : std::array<PortNumber, 2>{3, 4}) fabric.relink(fabric.at("leaf3", uplink));
  cluster.run_for(15s);
  expect_master(better, "h0");
  EXPECT_TRUE(lesser.is_in(SmState::kStandby)) << lesser.log();
}

TEST_F(Election, TwoMastersThatMeetDoNotWaitForEachOtherBecauseOfABetterStandby) {
  const std::array spines{fabric.id("spine0"), fabric.id("spine1")};
  for (const sim::NodeId spine : spines) fabric.unlink(spine);
  Manager& best = join(9, "h0");
  Manager& better = join(5, "h4");
  Manager& lesser = join(1, "h7");
  ASSERT_TRUE(better.is_in(SmState::kMaster) && lesser.is_in(SmState::kMaster));
  // The others meet it as a standby that neither has in its view.
  fabric.faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
    if (journey.from == fabric.endport("h0") && mad[wire::Mad::kAttribute] == SmInfo::kAttribute) {
      SmInfo info = SmInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.set(SmInfo::kState, SmState::kStandby).bytes));
    }
    return sim::Fate::kDeliver;
  };
  for (const sim::NodeId spine : spines) fabric.relink(spine);
  EXPECT_TRUE(cluster.run_until([&] { return lesser.is_in(SmState::kStandby); }, 5s)) << lesser.log();
  fabric.faults().on_smp = nullptr;
  cluster.run_for(5s);
  expect_master(best, "h0");
  EXPECT_TRUE(better.is_in(SmState::kStandby) && lesser.is_in(SmState::kStandby));
}

TEST_F(Election, AnSmWithAnotherKeyIsIgnored) {
  Manager& master = join(0, "h0");
  config::Config foreign = at_priority(15);
  foreign.keys.sm_key = Key(0x5EC2E7);
  cluster.start(foreign, "h7");
  cluster.settle();
  EXPECT_TRUE(master.is_in(SmState::kMaster));
  EXPECT_THAT(master.log(), testing::HasSubstr("has another SM_Key"));
}

TEST_F(Election, AStandbyObeysDisableStandbyAndDiscover) {
  join(5, "h0");
  Manager& standby = join(1, "h7");
  EXPECT_EQ(command("h7", SmControl::kDisable, Key(2)), wire::Status::kInvalidValue);
  EXPECT_EQ(command("h7", SmControl::kStandby), wire::Status::kInvalidValue);
  EXPECT_EQ(command("h0", SmControl::kDisable), wire::Status::kInvalidValue);
  EXPECT_EQ(command("h7", SmControl::kAcknowledge), wire::Status::kOk);
  EXPECT_TRUE(standby.is_in(SmState::kStandby));

  EXPECT_EQ(command("h7", SmControl::kDisable), wire::Status::kOk);
  cluster.settle();
  EXPECT_TRUE(standby.is_in(SmState::kNotActive));
  EXPECT_EQ(command("h7", SmControl::kHandover), wire::Status::kInvalidValue);
  EXPECT_EQ(command("h7", SmControl::kStandby), wire::Status::kOk);
  EXPECT_TRUE(standby.is_in(SmState::kStandby));
  EXPECT_EQ(command("h7", SmControl::kDiscover), wire::Status::kOk);
  EXPECT_TRUE(standby.is_in(SmState::kDiscovering));
  cluster.settle();
  EXPECT_TRUE(standby.is_in(SmState::kStandby));
}

TEST_F(Election, AFailbackWhoseHandoverIsLostLeavesNoTwoStandbys) {
  Manager& lesser = join(1, "h0");
  fabric.faults().on_smp = [](const sim::Journey&, wire::Mad& mad) {
    const bool is_command =
        mad[wire::Mad::kAttribute] == SmInfo::kAttribute && mad[wire::Mad::kMethod] == wire::Method::kSet;
    return is_command ? sim::Fate::kDrop : sim::Fate::kDeliver;
  };
  Manager& better = cluster.start(at_priority(5), "h7");
  ASSERT_TRUE(cluster.run_until([&] { return lesser.is_in(SmState::kStandby); }));
  ASSERT_TRUE(better.is_in(SmState::kStandby));
  EXPECT_THAT(lesser.log(), testing::HasSubstr("may not have taken over"));
  EXPECT_LT(time_until_master(better), 1s);
  cluster.run_for(10s);
  expect_master(better, "h7");
  EXPECT_TRUE(lesser.is_in(SmState::kStandby));
}

TEST_F(Election, TwoStandbysThatWaitForEachOtherDoNotWaitForEver) {
  // For a moment, each takes the other for the better.
  fabric.faults().on_smp = [](const sim::Journey&, wire::Mad& mad) {
    if (mad[wire::Mad::kAttribute] == SmInfo::kAttribute) {
      SmInfo info = SmInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.set(SmInfo::kPriority, 15).bytes));
    }
    return sim::Fate::kDeliver;
  };
  Manager& better = cluster.start(at_priority(5), "h0");
  Manager& lesser = cluster.start(at_priority(1), "h7");
  ASSERT_TRUE(
      cluster.run_until([&] { return better.is_in(SmState::kStandby) && lesser.is_in(SmState::kStandby); }));
  fabric.faults().on_smp = nullptr;
  EXPECT_LT(time_until_master(better), config::Election().patience + 1s);
}

TEST_F(Election, ARivalThatGoesWithoutAHandoverMayHaveChangedAnything) {
  config::Config config = at_priority(5);
  config.subnet.sweep_interval = 0s;
  Manager& master = cluster.bring_up(config, "h0");
  Manager& rival = join(1, "h7");
  fabric.faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
    if (journey.from == fabric.endport("h7") && mad[wire::Mad::kAttribute] == SmInfo::kAttribute) {
      SmInfo info = SmInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.set(SmInfo::kState, SmState::kMaster).bytes));
    }
    return sim::Fate::kDeliver;
  };
  cluster.settle();
  ASSERT_THAT(master.log(), testing::HasSubstr("is master too"));
  Client(cluster, "h3").set(fabric.endport("spine0"), wire::LftBlock());
  rival.kill();
  cluster.settle();
  expect_master(master, "h0");
}

TEST_F(Election, ANewcomerLeavesTheChangesOfARebootedSwitchToTheMaster) {
  cluster.remove(join(5, "h0").daemon().reactor());
  fabric.reboot(fabric.id("spine0"));
  fabric.reset_statistics();
  Manager& newcomer = cluster.start(at_priority(1), "h7");
  ASSERT_TRUE(cluster.run_until([&] { return fabric.statistics().sets.total() != 0; }, 90s));
  EXPECT_TRUE(newcomer.is_in(SmState::kMaster));
}

TEST_F(Election, AnAppointmentLapsesWithItsHeir) {
  Manager& master = join(5, "h0");
  Manager& heir = join(1, "h7");
  master.daemon().manager().appoint(fabric.port("h7").guid, 6);
  fabric.unlink(fabric.id("h7"));
  cluster.run_for(15s);
  fabric.relink(fabric.id("h7"));
  cluster.run_for(15s);
  expect_master(master, "h0");
  EXPECT_TRUE(heir.is_in(SmState::kStandby));
}

TEST_F(Election, AStandbyWithAnMKeyHeedsAMasterThatHasSetNone) {
  join(1, "h0");
  config::Config keyed = at_priority(5);
  keyed.keys.m_key = Key(0xC0DE);
  keyed.keys.m_key_protection = 2;
  Manager& better = cluster.start(keyed, "h7");
  cluster.run_for(10s);
  expect_master(better, "h7");
}

}  // namespace
}  // namespace ibsmd::support
