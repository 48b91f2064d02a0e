// The fabric changes, or a Set half fails, between two steps of one sweep.

#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using wire::Mad;
using wire::PortInfo;

// h1 and h2 are each in a partition of their own. No light sweep helps.
config::Config two_tenants() {
  config::Config config;
  config.subnet.sweep_interval = 0s;
  config.partitions.list = {{.key = PKey(0x11), .members = {{{.descriptions = {"h1"}}}}},
                            {.key = PKey(0x12), .members = {{{.descriptions = {"h2"}}}}}};
  return config;
}

// One bring-up for each of its Sets, with `change` made just after that one.
void expect_tenants_apart_despite(const std::function<void(sim::Fabric&)>& change) {
  for (std::size_t moment = 1, sets = 1; moment <= sets; ++moment) {
    SCOPED_TRACE(testing::Message() << "after Set " << moment);
    Cluster cluster(sim::leaf_spine(2, 1, 2));
    sim::Fabric& fabric = cluster.fabric();
    const auto expect_own_keys_if_active = [&] {
      for (const auto& [name, key] : {std::pair("h1", PKey(0x11)), std::pair("h2", PKey(0x12))}) {
        const sim::NodePort& host = fabric.port(name);
        if (!host.is_active()) continue;
        const sim::NodePort& guard = fabric.port(host.peer.value());
        for (std::vector<PKey> keys : {host.pkeys, guard.pkeys}) {
          std::erase(keys, PKey());
          ASSERT_THAT(keys, testing::ElementsAre(PKey(0x7FFF), key));
        }
        ASSERT_TRUE(guard.info[PortInfo::kEnforceInbound]);
      }
    };
    sets = 0;
    fabric.faults().after_set = [&](const sim::Journey&, const Mad&) {
      expect_own_keys_if_active();
      if (++sets == moment) change(fabric);
    };
    cluster.start(two_tenants());
    cluster.run_for(5s);
    ASSERT_TRUE(cluster.sound());
    expect_own_keys_if_active();
    ASSERT_FALSE(testing::Test::HasFailure());
  }
}

TEST(MidSweep, AHostThatRebootsIsNotActivatedWithoutItsKeys) {
  expect_tenants_apart_despite([](sim::Fabric& fabric) { fabric.reboot(fabric.id("h2")); });
}

TEST(MidSweep, ASwitchThatRebootsGetsEveryTableAgain) {
  expect_tenants_apart_despite([](sim::Fabric& fabric) { fabric.reboot(fabric.id("leaf1")); });
}

TEST(MidSweep, HostsThatChangePlacesDoNotGetEachOthersKeys) {
  expect_tenants_apart_despite(
      [](sim::Fabric& fabric) { fabric.swap_cables(fabric.endport("h1"), fabric.endport("h2")); });
}

TEST(MidSweep, TablesThatWentToTheWrongSwitchAreReplaced) {
  config::Config config;
  config.subnet.sweep_interval = 0s;
  for (std::size_t moment = 1, sets = 1; moment <= sets; ++moment) {
    Cluster cluster(sim::leaf_spine(3, 2, 1));
    sim::Fabric& fabric = cluster.fabric();
    Manager& manager = cluster.bring_up(config);
    sets = 0;
    fabric.faults().after_set = [&](const sim::Journey&, const Mad&) {
      if (++sets == moment) fabric.swap_cables(fabric.at("spine0", 2), fabric.at("spine0", 3));
    };
    config::Config wider = config;
    wider.subnet.lmc = 1;
    manager.reload(wider);
    cluster.run_for(5s);
    ASSERT_TRUE(cluster.sound()) << "after Set " << moment << "\n" << manager.log();
  }
}

TEST(MidSweep, AReloadIsCarriedOutInFull) {
  config::Config config;
  config.subnet = {.lmc = 1, .sweep_interval = 0s};
  config.links.max_vls = wire::Vls::k2;
  for (std::size_t moment = 1, sets = 1; moment <= sets; ++moment) {
    Cluster cluster(sim::leaf_spine(2, 1, 2));
    Manager& manager = cluster.start();
    sets = 0;
    cluster.fabric().faults().after_set = [&](const sim::Journey&, const Mad&) {
      if (++sets == moment) manager.reload(config);
    };
    cluster.run_for(5s);
    if (sets < moment) break;
    ASSERT_TRUE(cluster.sound()) << "after Set " << moment;
    ASSERT_EQ(cluster.fabric().port("h3").info[PortInfo::kOperationalVls], wire::Vls::k2);
  }
}

TEST(MidSweep, ASwitchThatRebootsAsItsChangeIsClearedGetsItsLidAgain) {
  Cluster cluster(sim::leaf_spine(2, 2, 2));
  sim::Fabric& fabric = cluster.fabric();
  cluster.bring_up();
  fabric.faults().on_smp = [&](const sim::Journey& journey, Mad& mad) {
    if (journey.to.node == fabric.id("leaf1") && mad[Mad::kMethod] == wire::Method::kSet) {
      fabric.reboot(journey.to.node);
      fabric.faults().on_smp = nullptr;
    }
    return sim::Fate::kDeliver;
  };
  fabric.unlink(fabric.id("h3"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound());
}

TEST(MidSweep, AColdStartThatBeginsAgainKeepsItsOwnRoutes) {
  Cluster cluster(sim::fat_tree2(4));
  sim::Fabric& fabric = cluster.fabric();
  fabric.unlink(fabric.id("h5"));
  fabric.faults().after_set = [&](const sim::Journey&, const Mad& set) {
    if (set[Mad::kAttribute] == wire::LftBlock::kAttribute) fabric.relink(fabric.id("h5"));
  };
  Manager& manager = cluster.bring_up();
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(manager.daemon().manager().view()->routes()->engine, "auto");
}

TEST(MidSweep, ASwitchThatCannotClearItsChangesCausesNoEndlessSweeps) {
  Cluster cluster(sim::star(3));
  cluster.fabric().faults().on_smp = [](const sim::Journey& journey, Mad& mad) {
    if (journey.to.node == 0 && mad[Mad::kMethod] == wire::Method::kSet) mad.set(Mad::kModifier, 0xFFFF);
    return sim::Fate::kDeliver;
  };
  Manager& manager = cluster.start();
  cluster.run_until([&] { return manager.daemon().sweep_count() > 100; }, 30s);
  EXPECT_LT(manager.daemon().sweep_count(), 30);
}

TEST(MidSweep, ARepairThatIsSupersededLeavesNothingBehind) {
  config::Config config;
  config.subnet.sweep_interval = 0s;
  config.smps.window = 1;
  for (std::size_t moment = 1; moment <= 4; ++moment) {
    Cluster cluster(sim::fat_tree3(4));
    sim::Fabric& fabric = cluster.fabric();
    Manager& manager = cluster.bring_up(config);
    const sim::PortRef cable = fabric.at("leaf1-1", 3);
    std::size_t blocks = 0;
    fabric.faults().after_set = [&](const sim::Journey&, const Mad& set) {
      if (set[Mad::kAttribute] == wire::LftBlock::kAttribute && ++blocks == moment) fabric.relink(cable);
    };
    fabric.unlink(cable);
    cluster.settle();
    ASSERT_TRUE(fabric.port(cable).is_active());
    const routing::Routes& routes = *manager.daemon().manager().view()->routes();
    for (const sim::Node& node : fabric.nodes()) {
      if (!node.is_switch()) continue;
      ASSERT_EQ(node.linear_table, *routes.tables.at(routing::find_switch(*routes.graph, node.guid)))
          << node.name << ", after block " << moment;
    }
  }
}

TEST(MidSweep, ALinkThatKeepsBouncingHoldsUpNoOther) {
  Cluster cluster(sim::fat_tree2(4));
  sim::Fabric& fabric = cluster.fabric();
  const sim::PortRef flapping = fabric.at("leaf2", 3);
  fabric.faults().after_set = [&](const sim::Journey&, const Mad&) {
    if (fabric.port(flapping).state() == wire::PortState::kInit) return;
    fabric.unlink(flapping);
    fabric.relink(flapping);
  };
  Manager& manager = cluster.start();
  cluster.run_for(10s);
  for (const std::string_view host : {"h1", "h4", "h5", "h7"})
    EXPECT_TRUE(cluster.judge().can_send(fabric.endport("h0"), fabric.endport(host))) << manager.log();
}

TEST(MidSweep, ALinkWhoseRecordAnotherSmClearedIsFound) {
  Cluster cluster(sim::star(3));
  sim::Fabric& fabric = cluster.fabric();
  fabric.unlink(fabric.id("h2"));
  config::Config config;
  config.subnet.sweep_interval = 0s;
  Manager& manager = cluster.start(config);
  ASSERT_TRUE(cluster.run_until([&] { return manager.is_in(wire::SmState::kMaster); }));
  fabric.relink(fabric.id("h2"));
  // It stands for the other SM's Set, and for the trap that has nowhere to go.
  fabric.faults().on_smp = [](const sim::Journey&, Mad& mad) {
    if (mad[Mad::kAttribute] == wire::SwitchInfo::kAttribute && wire::is_response(mad[Mad::kMethod])) {
      auto info = wire::SwitchInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData,
              wire::SmpData::from(info.set(wire::SwitchInfo::kPortStateChange, false).bytes));
    }
    return sim::Fate::kDeliver;
  };
  cluster.settle();
  EXPECT_TRUE(cluster.sound());
}

// Each Set of PortInfo is applied, and its reply lost.
void lose_replies_to_port_sets(sim::Fabric& fabric, sim::NodeId node) {
  fabric.faults().on_smp = [node, after_set = false](const sim::Journey& journey, Mad& mad) mutable {
    if (mad[Mad::kAttribute] != PortInfo::kAttribute) return sim::Fate::kDeliver;
    if (journey.to.node == node) after_set = mad[Mad::kMethod] == wire::Method::kSet;
    return journey.from.node == node && after_set ? sim::Fate::kDrop : sim::Fate::kDeliver;
  };
}

TEST(FailedSet, ItsLidGoesToNoOtherPort) {
  Cluster cluster(sim::star(4));
  sim::Fabric& fabric = cluster.fabric();
  fabric.unlink(fabric.id("h3"));
  lose_replies_to_port_sets(fabric, fabric.id("h2"));
  cluster.start();
  ASSERT_TRUE(cluster.run_until([&] { return fabric.port("h1").is_active(); }));
  ASSERT_NE(fabric.port("h2").lid(), Lid());
  fabric.relink(fabric.id("h3"));
  cluster.settle();
  EXPECT_TRUE(cluster.judge().lids_sound());
  fabric.faults().on_smp = nullptr;
  cluster.run_for(40s);
  EXPECT_TRUE(cluster.sound());
}

TEST(FailedSet, OfNewVlsStillRestartsTheLink) {
  Cluster cluster(sim::star(3));
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();
  lose_replies_to_port_sets(fabric, fabric.id("h2"));
  config::Config config;
  config.links.max_vls = wire::Vls::k2;
  manager.reload(config);
  cluster.run_for(10s);
  EXPECT_THAT(manager.log(), testing::HasSubstr("restarting the link of h2[1]"));
  fabric.faults().on_smp = nullptr;
  cluster.run_for(40s);
  EXPECT_TRUE(cluster.sound());
}

TEST(FailedSet, WhoseReplyShowsOtherAbilitiesIsPlannedAgainForBothEnds) {
  Cluster cluster(sim::leaf_spine(2, 1, 1));
  sim::Fabric& fabric = cluster.fabric();
  const sim::PortRef liar = fabric.at("leaf1", 2);
  fabric.faults().on_smp = [&](const sim::Journey& journey, Mad& mad) {
    if (journey.from.node == liar.node && mad[Mad::kAttribute] == PortInfo::kAttribute &&
        (mad[Mad::kModifier] & 0xFF) == liar.port) {
      auto info = PortInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.set(PortInfo::kMtuCap, wire::Mtu::k256).bytes));
      fabric.faults().on_smp = nullptr;
    }
    return sim::Fate::kDeliver;
  };
  cluster.bring_up();
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(fabric.port(liar).info[PortInfo::kNeighborMtu], wire::Mtu::k4096);
}

TEST(FailedSet, OfEnforcementKeepsTheHostOut) {
  Cluster cluster(sim::star(3));
  sim::Fabric& fabric = cluster.fabric();
  const sim::PortRef guard = fabric.port("h2").peer.value();
  fabric.faults().on_smp = [&](const sim::Journey& journey, Mad& mad) {
    if (journey.to.node == guard.node && mad[Mad::kAttribute] == PortInfo::kAttribute &&
        (mad[Mad::kModifier] & 0xFF) == guard.port) {
      auto info = PortInfo::from(mad[wire::Smp::kData].bytes);
      mad.set(wire::Smp::kData, wire::SmpData::from(info.set(PortInfo::kEnforceInbound, false).bytes));
    }
    return sim::Fate::kDeliver;
  };
  Manager& manager = cluster.bring_up(two_tenants());
  EXPECT_TRUE(fabric.port("h1").is_active());
  EXPECT_FALSE(fabric.port("h2").is_active());
  EXPECT_THAT(manager.problems(), testing::HasSubstr("does not enforce partitions"));
}

}  // namespace
}  // namespace ibsmd::support
