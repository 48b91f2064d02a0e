#include <random>

#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;

// Hosts that join and leave, and a record of who should be receiving.
class Multicast {
 public:
  Multicast(sim::Topology topology, std::uint64_t seed) : cluster(std::move(topology), seed) {}

  Lid join(sim::PortRef host, std::uint16_t group, wire::JoinState state = wire::kFullMember) {
    const Lid mlid =
        support::join(cluster, host, test_mgid(group), state).value()[wire::McMemberRecord::kMlid];
    mlids_[group] = mlid;
    members_[group][host] |= state;
    return mlid;
  }

  void leave(sim::PortRef host, std::uint16_t group) {
    EXPECT_TRUE(support::leave(cluster, host, test_mgid(group), members_[group].at(host)));
    members_[group].erase(host);
  }

  void drain(sm::Place place) {
    const vendor::Task<> saving = manager.daemon().set_drained({place});
    manager.daemon().manager().demand(sm::SubnetManager::Demand::kProgramming);
    cluster.settle();
  }

  bool is_member(sim::PortRef host, std::uint16_t group) { return members_[group].contains(host); }

  void expect_exact_delivery() {
    for (const auto& [group, members] : members_) {
      for (const auto& [sender, unused] : members) {
        std::map<sim::PortRef, std::size_t> expected;
        for (const auto& [host, state] : members) {
          if (host != sender && (state & wire::kFullMember) != 0) expected[host] = 1;
        }
        ASSERT_EQ(cluster.judge().multicast(sender, mlids_[group]).copies, expected) << "group " << group;
      }
    }
  }

  void expect_no_loop_after_any_set() {
    fabric.faults().after_set = [this](const sim::Journey&, const wire::Mad& set) {
      if (set[wire::Mad::kAttribute] != wire::MftBlock::kAttribute) return;
      for (const auto& [group, members] : members_) {
        for (const auto& [sender, state] : members) {
          const MulticastDelivery delivery = cluster.judge().multicast(sender, mlids_[group]);
          ASSERT_TRUE(delivery.loop_free);
          for (const auto& [host, copies] : delivery.copies) ASSERT_EQ(copies, 1);
        }
      }
    };
  }

  std::uint64_t table_sets() const { return fabric.statistics().sets[wire::MftBlock::kAttribute]; }

  Cluster cluster;
  sim::Fabric& fabric = cluster.fabric();
  Manager& manager = cluster.bring_up();

 private:
  std::map<std::uint16_t, Lid> mlids_;
  std::map<std::uint16_t, std::map<sim::PortRef, wire::JoinState>> members_;
};

TEST(MulticastTrees, ReachEveryReceiverOnceThroughJoinsLeavesAndFailures) {
  for (std::uint64_t seed = 0; seed < 9 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::array shapes{sim::fat_tree3(4), sim::torus(4, 4, 1, 1), sim::leaf_spine(2, 3, 20)};
    Multicast test(shapes[seed % shapes.size()], seed);
    test.expect_no_loop_after_any_set();
    const std::vector<sim::PortRef> trunks = sim::trunks(test.fabric.topology());
    std::optional<sim::PortRef> cut;
    std::mt19937_64 random(seed);
    for (int step = 0; step < 80 && !testing::Test::HasFailure(); ++step) {
      const sim::PortRef host =
          test.fabric.endport(fmt::format("h{}", random() % 16 * (seed % 3 == 2 ? 2 : 1)));
      const auto group = static_cast<std::uint16_t>(random() % 3);
      if (step % 5 == 4) {
        if (cut) test.fabric.relink(*cut);
        cut = trunks[random() % trunks.size()];
        test.fabric.unlink(*cut);
        test.cluster.run_for(11s);
      } else if (test.is_member(host, group)) {
        test.leave(host, group);
      } else {
        test.join(host, group, random() % 4 == 0 ? wire::kSendOnlyFullMember : wire::kFullMember);
      }
      test.cluster.run_for(20ms);
      test.expect_exact_delivery();
    }
    EXPECT_EQ(test.fabric.statistics().refusals.total(), 0) << test.fabric.statistics().last_refusal;
  }
}

TEST(MulticastTrees, SurviveALeafThatDiesDuringALeaveAndASecondFault) {
  for (Duration delay = 0us; delay < 400us; delay += 10us) {
    Multicast test(sim::fat_tree2(6), 1);
    for (const char* const host : {"h1", "h4", "h7"}) test.join(test.fabric.endport(host), 1);
    test.cluster.settle();
    test.leave(test.fabric.endport("h7"), 1);
    test.fabric.unlink(test.fabric.id("leaf2"));
    test.fabric.unlink(test.fabric.id("spine0"));
    test.cluster.run_for(delay);
    test.fabric.unlink(test.fabric.at("leaf4", 5));
    test.cluster.settle();
    test.expect_exact_delivery();
  }
}

TEST(MulticastTrees, ChangeOnlyWhereTheyMust) {
  Multicast test(sim::fat_tree2(6), 1);
  for (const char* const host : {"h0", "h3", "h6"}) test.join(test.fabric.endport(host), 1);
  test.cluster.settle();
  test.fabric.reset_statistics();
  test.join(test.fabric.endport("h4"), 1);
  test.cluster.settle();
  EXPECT_EQ(test.table_sets(), 1) << "a join on a leaf that is on the tree";
  test.fabric.unlink(test.fabric.at("leaf5", 4));
  test.cluster.settle();
  EXPECT_EQ(test.table_sets(), 1) << "a cable that is not on the tree";
}

TEST(MulticastTrees, HaveTheirRootsSpreadOverTheTopTier) {
  Multicast test(sim::fat_tree2(6), 1);
  std::set<std::string> roots;
  for (std::uint16_t group = 0; group < 3; ++group) {
    test.join(test.fabric.endport("h0"), group);
    const Lid mlid = test.join(test.fabric.endport("h9"), group);
    test.cluster.settle();
    for (const char* const spine : {"spine0", "spine1", "spine2"}) {
      if (!test.fabric.node(spine).multicast_ports(mlid).empty()) roots.insert(spine);
    }
  }
  EXPECT_EQ(roots.size(), 3);
}

TEST(MulticastTrees, OfAnEarlierSmAreCleared) {
  Multicast test(sim::fat_tree2(4), 1);
  std::vector<Lid> mlids;
  for (std::uint16_t group = 0; group < 40; ++group) {
    test.join(test.fabric.endport("h1"), group);
    mlids.push_back(test.join(test.fabric.endport("h6"), group));
  }
  test.cluster.settle();
  test.manager.kill();
  test.cluster.bring_up({}, "h3");
  for (std::uint16_t group = 100; group < 135; ++group)
    support::join(test.cluster, test.fabric.endport("h2"), test_mgid(group));
  test.cluster.settle();
  for (const Lid mlid : mlids) {
    EXPECT_FALSE(test.cluster.judge()
                     .multicast(test.fabric.endport("h1"), mlid)
                     .copies.contains(test.fabric.endport("h6")));
  }
}

TEST(MulticastTrees, GetNoNewBranchWhileASwitchKeepsAnOldOne) {
  for (const std::string_view stuck : {"sw0-0-0", "sw1-0-0", "sw2-0-0", "sw3-0-0"}) {
    for (std::size_t drained = 0; drained < 4; ++drained) {
      Multicast ring(sim::torus(4, 1, 1, 1), 1);
      for (const std::string_view host : {"h0", "h1", "h2", "h3"}) ring.join(ring.fabric.endport(host), 0);
      ring.cluster.settle();
      // One end of the drained cable keeps its table, and so does each other switch in turn.
      const sim::PortRef cable = sim::trunks(ring.fabric.topology()).at(drained);
      const std::set deaf{ring.fabric.id(stuck), cable.node};
      ring.fabric.faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
        const bool is_table = mad[wire::Mad::kAttribute] == wire::MftBlock::kAttribute;
        return is_table && deaf.contains(journey.to.node) ? sim::Fate::kDrop : sim::Fate::kDeliver;
      };
      ring.expect_no_loop_after_any_set();
      ring.drain({ring.fabric.node(cable.node).guid, cable.port});
      ring.fabric.faults().on_smp = nullptr;
      ring.cluster.run_for(40s);
      ring.expect_exact_delivery();
    }
  }
}

TEST(MulticastTrees, GrowRoundASwitchThatTakesNoSets) {
  for (const std::string_view spine : {"spine0", "spine1"}) {
    Multicast tree(sim::fat_tree2(4), 1);
    for (const std::string_view host : {"h1", "h3", "h7"}) tree.join(tree.fabric.endport(host), 0);
    tree.cluster.settle();
    tree.fabric.faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
      const bool is_set = mad[wire::Mad::kMethod] == wire::Method::kSet;
      return is_set && journey.to.node == tree.fabric.id(spine) ? sim::Fate::kDrop : sim::Fate::kDeliver;
    };
    tree.expect_no_loop_after_any_set();
    tree.fabric.unlink(tree.fabric.id("leaf2"));
    tree.cluster.run_for(10s);
    ASSERT_THAT(tree.manager.problems(), testing::HasSubstr(spine));
    tree.expect_exact_delivery();
  }
}

TEST(MulticastTrees, KeepOffADrainedSwitch) {
  for (const std::string_view spine : {"spine0", "spine1"}) {
    Multicast tree(sim::fat_tree2(4), 1);
    std::vector<Lid> mlids;
    for (std::uint16_t group = 0; group < 2; ++group) {
      tree.join(tree.fabric.endport("h1"), group);
      mlids.push_back(tree.join(tree.fabric.endport("h7"), group));
    }
    tree.cluster.settle();
    tree.drain({tree.fabric.node(spine).guid, 0});
    for (const Lid mlid : mlids)
      EXPECT_THAT(tree.fabric.node(spine).multicast_ports(mlid), testing::IsEmpty());
    tree.expect_exact_delivery();
  }
}

}  // namespace
}  // namespace ibsmd::support
