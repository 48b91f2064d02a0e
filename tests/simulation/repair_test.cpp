#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Repair : testing::Test {
  Repair() { fabric.reset_statistics(); }

  std::vector<std::vector<PortNumber>> tables() const {
    std::vector<std::vector<PortNumber>> all;
    for (const sim::Node& node : fabric.nodes()) all.push_back(node.linear_table);
    return all;
  }

  static sim::Topology tree_and_spare_switch() {
    sim::Topology topology = sim::fat_tree3(6, 3);
    topology.add_switch("spare");
    return topology;
  }

  Cluster cluster{tree_and_spare_switch()};
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();
};

TEST_F(Repair, ACableIsRoutedRoundAtOnceByReadingItsSwitchesAlone) {
  fabric.unlink(fabric.at("leaf1-1", 4));
  cluster.run_for(10ms);
  EXPECT_TRUE(cluster.sound());
  EXPECT_THAT(manager.log(), testing::ContainsRegex("link down: .*leaf1-1\\[4\\]"));
  EXPECT_LT(fabric.statistics().gets.total(), 50);
  cluster.settle();
  EXPECT_EQ(fabric.unrepressed_traps(), 0);
}

TEST_F(Repair, ALostSwitchCostsNoTimeout) {
  for (const char* const name : {"spine0-0", "core1-0", "spine2-1"}) {
    fabric.unlink(fabric.id(name));
    cluster.run_for(15ms);
    EXPECT_TRUE(cluster.sound()) << name;
  }
  EXPECT_EQ(fabric.statistics().timeouts, 0);
}

TEST_F(Repair, TheRoutesReturnWithTheCable) {
  const auto before = tables();
  fabric.unlink(fabric.id("spine1-1"));
  cluster.settle();
  EXPECT_NE(tables(), before);
  fabric.relink(fabric.id("spine1-1"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(tables(), before);
}

TEST_F(Repair, AHostThatRebootsGetsItsLidBackAndMovesNoRoute) {
  const Lid lid = fabric.port("h7").lid();
  fabric.unlink(fabric.id("h7"));
  cluster.settle();
  fabric.reboot(fabric.id("h7"));
  fabric.relink(fabric.id("h7"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(fabric.port("h7").lid(), lid);
  EXPECT_EQ(cluster.table_sets(), 0);
}

TEST_F(Repair, ASwitchThatRebootsGetsItsTablesAgain) {
  fabric.reboot(fabric.id("leaf2-0"));
  fabric.reboot(fabric.id("leaf0-0"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound()) << manager.log();
}

TEST_F(Repair, SwappedCablesAreNoDuplicates) {
  const sim::PortRef spare = fabric.at("spare", 1);
  const auto swap = [&](sim::PortRef one, sim::PortRef other) {
    const sim::PortRef far_one = *fabric.port(one).peer;
    const sim::PortRef far_other = *fabric.port(other).peer;
    fabric.move_cable(one, spare);
    fabric.move_cable(other, one);
    fabric.move_cable(spare, other);
    EXPECT_EQ(fabric.port(one).peer, far_other);
    EXPECT_EQ(fabric.port(other).peer, far_one);
  };
  swap(fabric.at("leaf1-0", 1), fabric.at("leaf2-1", 2));
  swap(fabric.at("spine1-0", 4), fabric.at("spine2-1", 5));
  cluster.settle();
  EXPECT_TRUE(cluster.sound()) << manager.log();
  EXPECT_THAT(manager.log(), testing::Not(HasSubstr("duplicate")));
}

TEST_F(Repair, ALightSweepCatchesALostTrap) {
  fabric.faults().trap_loss = 1;
  fabric.unlink(fabric.at("leaf1-1", 4));
  cluster.run_for(5s);
  EXPECT_FALSE(cluster.sound());
  cluster.run_for(6s);
  EXPECT_TRUE(cluster.sound());
}

TEST_F(Repair, AStormOfTrapsIsRepressedAndMerged) {
  fabric.trap_storm(fabric.at("leaf1-1", 4), wire::TrapNumber::kLinkChanged, 5000, 1us);
  fabric.trap_storm(fabric.at("leaf1-1", 4), wire::TrapNumber::kLinkIntegrity, 5000, 1us);
  fabric.unlink(fabric.id("core0-0"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound());
  EXPECT_LT(fabric.statistics().gets.total(), 2500);
  EXPECT_LT(std::ranges::count(manager.log(), '\n'), 100);
}

TEST_F(Repair, ANewDescriptionIsUsed) {
  fabric.set_description(fabric.id("h7"), "login\x1b[31m\n");
  cluster.settle();
  fabric.unlink(fabric.id("h7"));
  cluster.settle();
  EXPECT_THAT(manager.log(), HasSubstr("login\\x1b[31m\\x0a[1]"));
}

TEST(Discovery, APortThatWasOutOfReachIsAskedToRegisterAgain) {
  sim::Topology topology;
  const sim::NodeId near = topology.add_switch("near");
  const sim::NodeId far = topology.add_switch("far");
  topology.link(topology.add_host("h0"), near);
  const sim::NodeId dual = topology.add_host("dual", 2);
  topology.link(dual, far);
  topology.link(dual, near);
  topology.link({near, 8}, {far, 8});
  Cluster cluster(topology);
  cluster.bring_up();
  cluster.fabric().unlink(sim::PortRef{near, 8});
  cluster.settle();
  cluster.fabric().relink(sim::PortRef{near, 8});
  cluster.settle();
  EXPECT_EQ(cluster.fabric().port(sim::PortRef{dual, 1}).reregistrations, 2);
}

TEST(Discovery, TheFabricMayChangeAfterAnySmp) {
  for (std::size_t moment = 1; moment < 700; moment += 3) {
    Cluster cluster(sim::fat_tree2(4));
    sim::Fabric& fabric = cluster.fabric();
    std::size_t seen = 0;
    fabric.faults().on_smp = [&](const sim::Journey&, wire::Mad&) {
      if (++seen == moment) fabric.unlink(fabric.id(moment % 2 == 0 ? "spine0" : "leaf2"));
      if (seen == moment + 40 && moment % 4 < 2)
        fabric.relink(fabric.id(moment % 2 == 0 ? "spine0" : "leaf2"));
      return sim::Fate::kDeliver;
    };
    Manager& manager = cluster.bring_up();
    cluster.run_for(12s);
    ASSERT_TRUE(cluster.sound()) << "at SMP " << moment << "\n" << manager.log();
    ASSERT_EQ(manager.problems(), "") << "at SMP " << moment;
  }
}

TEST(UpdateOrder, NoSingleSetOfARepairFormsAForwardingLoop) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const std::array shapes{sim::fat_tree3(4), sim::torus(4, 3, 2, 4), sim::random_fabric(13, 3, 6, seed)};
    Cluster cluster(shapes[seed % shapes.size()], seed);
    sim::Fabric& fabric = cluster.fabric();
    cluster.bring_up();
    std::size_t sets = 0;
    fabric.faults().request_loss = 0.05;  // retries reorder the Sets of a round
    fabric.faults().after_set = [&](const sim::Journey&, const wire::Mad& set) {
      if (set[wire::Mad::kAttribute] != wire::LftBlock::kAttribute) return;
      ++sets;
      ASSERT_TRUE(cluster.judge().no_forwarding_loop()) << "seed " << seed;
    };
    const std::vector<sim::PortRef> trunks = sim::trunks(fabric.topology());
    for (std::size_t fault = 0; fault < 6; ++fault) {
      const sim::PortRef cable = trunks[(seed * 7 + fault % 3 * 11) % trunks.size()];
      fault < 3 ? fabric.unlink(cable) : fabric.relink(cable);
      // Every other fault comes in the middle of the repair before it.
      cluster.run_for(fault % 2 == 0 ? Duration(300us) : 12s);
    }
    EXPECT_GT(sets, 0);
    EXPECT_TRUE(cluster.sound()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ibsmd::support
