#include <gmock/gmock.h>

#include "sm/routing/engines/estimates.hpp"
#include "sm/routing/repair/repair_state.hpp"
#include "tests/simulation/cluster.hpp"
#include "vendor/topology/dice.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kMoving = "moving to better balanced routes";

std::shared_ptr<const routing::Routes> routes_of(Manager& manager) {
  return manager.daemon().manager().view()->routes();
}

// As a share of what fresh routes give.
double balance_of(Manager& manager, routing::Pattern pattern) {
  const auto routes = routes_of(manager);
  const auto fresh = routing::route(routes->graph, {}, nullptr, {}).routes;
  const auto share = [&](const routing::Routes& each) {
    return estimate_share(*each.repair_state->network, routing::LftBuilder(*each.graph, each.tables),
                          pattern);
  };
  return share(*routes) / share(*fresh);
}

void expect_balance_of_a_fresh_start(Manager& manager) {
  EXPECT_GT(balance_of(manager, routing::Pattern::kRandom), 0.98) << manager.log();
  EXPECT_GT(balance_of(manager, routing::Pattern::kShift), 0.98) << manager.log();
}

// Switches come up at random within 10 s, and hosts from 5 to 15 s. The SM's leaf is up from the start.
Manager& power_on(Cluster& cluster, std::uint64_t seed) {
  sim::Fabric& fabric = cluster.fabric();
  sim::Dice dice(seed);
  const sim::PortRef own = fabric.topology().origin();
  std::map<sim::NodeId, Duration> up;
  for (sim::NodeId node = 0; node < fabric.nodes().size(); ++node) {
    const bool is_first = node == own.node || node == fabric.port(own).peer->node;
    const std::chrono::milliseconds delay(1 + dice.below(10'000));
    up[node] = is_first ? 0ms : (fabric.node(node).is_switch() ? 0ms : 5000ms) + delay;
  }
  std::multimap<Duration, sim::PortRef> cables;
  for (sim::NodeId node = 0; node < fabric.nodes().size(); ++node) {
    for (sim::PortRef port{node, 1}; port.port <= fabric.node(node).port_count(); ++port.port) {
      const auto peer = fabric.port(port).peer;
      if (peer && port < *peer && port != own && *peer != own)
        cables.emplace(std::max(up[node], up[peer->node]), port);
    }
  }
  for (const auto& [time, port] : cables) fabric.unlink(port);
  Manager& manager = cluster.start();
  const TimePoint start = cluster.now();
  for (const auto& [time, port] : cables) {
    cluster.run_for(start + time - cluster.now());
    fabric.relink(port);
  }
  return manager;
}

TEST(Rebalancing, APowerOnEndsAsAFreshStartDoesAndWritesFewBlocks) {
  Cluster cold(sim::fat_tree3(10));
  cold.bring_up();
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Cluster cluster(sim::fat_tree3(10));
    Manager& manager = power_on(cluster, seed);
    cluster.run_for(5s);
    EXPECT_TRUE(cluster.sound());
    cluster.run_for(25s);
    expect_balance_of_a_fresh_start(manager);
    EXPECT_LE(cluster.table_sets(), 8 * cold.table_sets());
  }
}

TEST(Rebalancing, AFaultDuringAPowerOnIsRepairedAtOnce) {
  Cluster cluster(sim::fat_tree3(6));
  power_on(cluster, 1);
  cluster.fabric().unlink(cluster.fabric().at("leaf1-1", 4));
  cluster.run_for(20ms);
  EXPECT_TRUE(cluster.sound());
}

// A spine is replaced, one cable at a time.
struct NewSpine : testing::Test {
  NewSpine() {
    fabric.unlink(spine);
    master = &cluster.bring_up();
    for (PortNumber port = 1; port <= fabric.node(spine).port_count(); ++port) {
      fabric.relink(sim::PortRef{spine, port});
      cluster.run_for(500ms);
    }
    cluster.run_for(5s);
  }

  Cluster cluster{sim::fat_tree2(16)};
  sim::Fabric& fabric = cluster.fabric();
  sim::NodeId spine = fabric.id("spine3");
  Manager* master = nullptr;
};

TEST_F(NewSpine, IsInFullUseOnceTheFabricHasBeenQuiet) {
  ASSERT_LT(balance_of(*master, routing::Pattern::kShift), 0.98);
  fabric.faults().after_set = [&](const sim::Journey&, const wire::Mad&) { ASSERT_TRUE(cluster.sound()); };
  cluster.run_for(20s);
  expect_balance_of_a_fresh_start(*master);
  EXPECT_THAT(master->log(), HasSubstr(kMoving));
  fabric.reset_statistics();
  cluster.run_for(15min);
  EXPECT_EQ(fabric.statistics().sets.total(), 0);
}

TEST_F(NewSpine, ARebootingHostDoesNotPutThatOff) {
  for (int reboot = 0; reboot < 10; ++reboot) {
    fabric.reboot(fabric.id("h9"));
    cluster.run_for(2s);
  }
  expect_balance_of_a_fresh_start(*master);
}

TEST_F(NewSpine, ASettingLeavesThatToTheAdministratorUntilItIsChanged) {
  config::Config config;
  config.subnet.rebalance_after = {};
  master->reload(config);
  cluster.run_for(15min);
  EXPECT_THAT(master->log(), Not(HasSubstr(kMoving)));
  config.subnet.rebalance_after = 2s;
  master->reload(config);
  cluster.run_for(3s);
  expect_balance_of_a_fresh_start(*master);
}

TEST_F(NewSpine, TheNextMasterFinishesTheWork) {
  Manager& standby = cluster.start({}, "h100");
  cluster.run_for(1s);
  master->kill();
  cluster.run_for(30s);
  expect_balance_of_a_fresh_start(standby);
}

TEST_F(NewSpine, SoDoesARestartAfterACrash) {
  master->kill();
  Manager& again = cluster.bring_up();
  cluster.run_for(30s);
  expect_balance_of_a_fresh_start(again);
}

TEST_F(NewSpine, AnotherMakesTablesAreOnlyReported) {
  master->kill();
  cluster.disk("h0").file.reset();
  fabric.reset_statistics();
  Manager& stranger = cluster.bring_up();
  cluster.run_for(15min);
  EXPECT_EQ(cluster.table_sets(), 0);
  EXPECT_THAT(stranger.log(), Not(HasSubstr(kMoving)));
}

TEST(Rebalancing, ALargeMoveGoesInStepsAndAFaultEndsIt) {
  Cluster cluster(sim::fat_tree3(18));
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = power_on(cluster, 1);
  ASSERT_TRUE(cluster.run_until([&, next = cluster.now()]() mutable {
    return cluster.now() >= next &&
           (next = cluster.now() + 1ms, manager.log().find(kMoving) != std::string::npos);
  }));
  const std::uint64_t sweeps = manager.daemon().sweep_count();
  cluster.run_until([&] { return manager.daemon().sweep_count() != sweeps; });
  ASSERT_FALSE(routes_of(manager)->repair_state->is_fresh);
  EXPECT_LT(manager.daemon().last_sweep()->table_blocks, 10'000);

  fabric.reset_statistics();
  fabric.unlink(fabric.at("leaf1-1", 12));
  cluster.run_for(10s);
  EXPECT_TRUE(cluster.sound());
  EXPECT_LT(cluster.table_sets(), 1000);
  cluster.run_for(30s);
  expect_balance_of_a_fresh_start(manager);
}

TEST(Rebalancing, ACableThatComesAndGoesSlowlyMovesTheOtherRoutesOnceAtMost) {
  Cluster cluster(sim::torus(4, 4, 1, 2));
  config::Config config;
  config.health.hold_down = {};
  Manager& manager = cluster.bring_up(config);
  const sim::PortRef cable = sim::trunks(cluster.fabric().topology()).front();
  const auto flap = [&] {
    cluster.fabric().unlink(cable);
    cluster.run_for(40s);
    cluster.fabric().relink(cable);
    cluster.run_for(40s);
  };
  flap();
  const std::string first = manager.log();
  ASSERT_THAT(first, HasSubstr(kMoving));
  for (int turn = 0; turn < 5; ++turn) flap();
  EXPECT_THAT(manager.log().substr(first.size()), Not(HasSubstr(kMoving)));
  expect_balance_of_a_fresh_start(manager);
}

}  // namespace
}  // namespace ibsmd::support
