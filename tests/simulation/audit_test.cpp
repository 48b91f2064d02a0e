#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Something other than the master writes to the fabric.
struct Audit : testing::Test {
  template <class Block>
  void overwrite(sim::PortRef port, const Block& block) {
    ASSERT_EQ(Client(cluster, "h1").set(port, block), wire::Status::kOk);
  }
  bool is_view_complete() {
    const sm::View& view = *manager.daemon().manager().view();
    return std::ranges::all_of(view.endports(),
                               [&](sm::PortIndex port) { return view.subnet()[port].pkeys != nullptr; });
  }
  void wait_for_a_round() { cluster.run_for(3 * config::Subnet().sweep_interval + 1s); }

  Cluster cluster{sim::leaf_spine(2, 1, 2)};
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();
};

TEST_F(Audit, OfASoundFabricSetsNothingAndLogsNothing) {
  join(cluster, fabric.endport("h1"), test_mgid(0));
  join(cluster, fabric.endport("h3"), test_mgid(0));
  cluster.settle();
  fabric.reset_statistics();
  const std::string log = manager.log();
  wait_for_a_round();
  EXPECT_EQ(fabric.statistics().gets[wire::LftBlock::kAttribute], 3);
  EXPECT_EQ(fabric.statistics().sets.total(), 0);
  EXPECT_EQ(manager.log(), log);
}

TEST(AuditRound, TakesHalfAnHourAtMostHoweverManySwitchesThereAre) {
  Cluster cluster(sim::fat_tree3(6));
  config::Config config;
  config.subnet.sweep_interval = 5min;
  cluster.bring_up(config);
  std::set<sim::NodeId> audited;
  cluster.fabric().faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
    if (mad[wire::Mad::kAttribute] == wire::LftBlock::kAttribute &&
        mad[wire::Mad::kMethod] == wire::Method::kGet)
      audited.insert(journey.to.node);
    return sim::Fate::kDeliver;
  };
  cluster.run_for(30min);
  EXPECT_EQ(audited.size(), 45);
}

TEST_F(Audit, MendsAForwardingTable) {
  overwrite(fabric.endport("spine0"), wire::LftBlock());
  ASSERT_FALSE(cluster.sound());
  wait_for_a_round();
  EXPECT_TRUE(cluster.sound());
  EXPECT_THAT(manager.log(), HasSubstr("at switch spine0, its forwarding table is not as it was set"));
}

TEST_F(Audit, MendsAMulticastTable) {
  join(cluster, fabric.endport("h1"), test_mgid(0));
  const Lid mlid = join(cluster, fabric.endport("h3"), test_mgid(0)).value()[wire::McMemberRecord::kMlid];
  cluster.settle();
  overwrite(fabric.endport("leaf1"), wire::MftBlock());
  ASSERT_THAT(cluster.judge().multicast(fabric.endport("h1"), mlid).copies, testing::IsEmpty());
  wait_for_a_round();
  EXPECT_EQ(cluster.judge().multicast(fabric.endport("h1"), mlid).copies.size(), 1);
}

TEST_F(Audit, TakesAwayAKeyThatAHostGaveItselfAndDisturbsItNoFurther) {
  wire::PKeyBlock keys;
  keys.put(0, kDefaultPKey);
  keys.put(1, PKey(0x8123));
  overwrite(fabric.endport("h3"), keys);
  wait_for_a_round();
  EXPECT_THAT(fabric.port("h3").pkeys, testing::ElementsAre(kDefaultPKey));
  EXPECT_THAT(manager.log(), HasSubstr("the P_Key table of h3[1] is not as it was set"));
  EXPECT_EQ(fabric.port("h3").reregistrations, 1);
}

TEST_F(Audit, AFullReadingMendsEverythingAtOnce) {
  for (const std::string_view name : {"spine0", "leaf1"}) overwrite(fabric.endport(name), wire::LftBlock());
  manager.daemon().manager().demand(sm::SubnetManager::Demand::kHeavySweep);
  cluster.run_for(100ms);
  EXPECT_TRUE(cluster.sound());
}

TEST_F(Audit, GetsToItsEndThroughAStreamOfJoins) {
  wire::PKeyBlock keys;
  keys.put(1, PKey(0x8123));
  overwrite(fabric.endport("h3"), keys);
  fabric.slow_down_smas(1ms, 16);
  for (const TimePoint end = cluster.now() + 60s; cluster.now() < end;) {
    join(cluster, fabric.endport("h1"), test_mgid(0));
    leave(cluster, fabric.endport("h1"), test_mgid(0));
    cluster.run_for(10ms);
  }
  EXPECT_THAT(fabric.port("h3").pkeys, testing::ElementsAre(kDefaultPKey));
}

TEST_F(Audit, AFullReadingMayBeAskedForAtAnyMoment) {
  config::Config config;
  config.subnet.sweep_interval = 100ms;
  manager.reload(config);
  for (int moment = 0; moment < 600; moment += 7) {
    fabric.reboot(fabric.id("h3"));
    for (int event = 0; event < moment; ++event) cluster.step(TimePoint::max());
    manager.daemon().manager().demand(sm::SubnetManager::Demand::kHeavySweep);
    cluster.run_until([&] { return !is_view_complete(); }, 20ms);
    ASSERT_TRUE(is_view_complete()) << "after event " << moment;
  }
  EXPECT_TRUE(cluster.sound());
}

TEST_F(Audit, ANewSystemGuidIsTakenOnItsTrap) {
  constexpr Guid kChassis{0xC4A5515};
  fabric.faults().on_smp = [&](const sim::Journey&, wire::Mad& mad) {
    if (mad[wire::Mad::kAttribute] == wire::NodeInfo::kAttribute) {
      auto info = wire::NodeInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.set(wire::NodeInfo::kSystemGuid, kChassis).bytes));
    }
    return sim::Fate::kDeliver;
  };
  for (const std::string_view name : {"leaf1", "h1"}) {
    fabric.raise_trap(fabric.endport(name), wire::TrapNumber::kSystemGuidChanged);
    cluster.run_for(100ms);
    const sm::Subnet& subnet = manager.daemon().manager().view()->subnet();
    EXPECT_EQ(subnet[subnet.find_node(fabric.node(name).guid).value()].info[wire::NodeInfo::kSystemGuid],
              kChassis);
  }
}

}  // namespace
}  // namespace ibsmd::support
