#include <algorithm>
#include <utility>

#include <gmock/gmock.h>

#include "fabrics.hpp"

namespace ibsmd::routing::fabrics {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The routes between hosts that still had all their cables, and moved even so.
int needless_moves(const Routes& before, const Routes& after) {
  int moves = 0;
  for (const Endpoint& from : after.graph->endpoints) {
    for (const Endpoint& to : before.graph->endpoints) {
      const std::vector<Hop> old_path = path(before, from.leaf, to.lid);
      const bool is_intact = std::ranges::all_of(old_path, [&](Hop hop) {
        return after.graph->switches[hop.at].trunks[hop.port].peer != kNoSwitch;
      });
      moves += is_intact && path(after, from.leaf, to.lid) != old_path ? 1 : 0;
    }
  }
  return moves;
}

std::size_t block_count(const Routes& routes) {
  return routes.tables.size() * routes.tables[0]->size() / kLidsPerBlock;
}

class RepairTest : public testing::Test {
 protected:
  Graph graph = three_level_tree(8);
  const SharedRoutes whole = route_copy(graph).routes;
};

TEST_F(RepairTest, AnEqualGraphGivesThePreviousRoutesUnlessTheOptionsChanged) {
  EXPECT_EQ(route_copy(graph, {}, whole).routes, whole);
  EXPECT_EQ(route_copy(graph, {{"updn"}}, whole).routes->engine, "updn");
}

TEST(Repair, AnyLostCableOfATreeMovesOnlyTheRoutesThatCrossedIt) {
  const Graph graph = three_level_tree(6);
  const SharedRoutes whole = route_copy(graph).routes;
  for (SwitchIndex at = 0; at < graph.switches.size(); ++at) {
    for (const Trunk& trunk : graph.switches[at].trunks) {
      if (trunk.peer == kNoSwitch || trunk.peer < at) continue;
      Graph damaged = graph;
      unplug(damaged, trunk.peer, trunk.peer_port);
      const Outcome outcome = route_copy(damaged, {}, whole);
      ASSERT_TRUE(outcome.is_repair);
      EXPECT_EQ(needless_moves(*whole, *outcome.routes), 0) << graph.switches[at].name;
    }
  }
}

TEST(Repair, AnyLostCableOfATorusIsRepairedInPlace) {
  const Graph graph = torus({6, 5, 4}, 1);
  const SharedRoutes whole = route_copy(graph).routes;
  for (SwitchIndex at = 0; at < graph.switches.size(); at += 7) {
    for (const PortNumber port : Table{2, 4, 6}) {
      Graph damaged = graph;
      unplug(damaged, at, port);
      EXPECT_TRUE(route_copy(damaged, {}, whole).is_repair) << at;
    }
  }
}

TEST_F(RepairTest, SharesEveryTableThatDidNotChange) {
  unplug(graph, "leaf1.1", "spine1.1");
  const SharedRoutes repaired = route_copy(graph, {}, whole).routes;
  for (SwitchIndex at = 0; at < graph.switches.size(); ++at) {
    EXPECT_EQ(repaired->tables[at] == whole->tables[at], *repaired->tables[at] == *whole->tables[at]);
  }
  EXPECT_LT(changed_blocks(*whole, *repaired), block_count(*whole) / 4);
}

TEST_F(RepairTest, ALostSpineCostsNoMoreBalanceThanItMust) {
  remove_switch(graph, named(graph, "spine2.2"));
  const Outcome outcome = route_copy(graph, {}, whole);
  EXPECT_TRUE(outcome.is_repair);
  EXPECT_GT(random_share(*outcome.routes), 0.98 * random_share(*route_copy(graph).routes));
}

TEST_F(RepairTest, CablesThatReturnInAnyOrderBringTheOldRoutesBack) {
  Graph first = graph;
  unplug(first, "leaf1.1", "spine1.1");
  Graph second = graph;
  remove_switch(second, named(second, "core3.0"));
  Graph both = second;
  unplug(both, "leaf1.1", "spine1.1");

  SharedRoutes routes = whole;
  for (const Graph& step : {first, both, second, graph}) {
    const Outcome outcome = route_copy(step, {}, routes);
    EXPECT_TRUE(outcome.is_repair);
    routes = outcome.routes;
  }
  EXPECT_EQ(changed_blocks(*whole, *routes), 0);
}

TEST_F(RepairTest, ANewCableIsPutToUse) {
  const Graph complete = graph;
  unplug(graph, "leaf1.1", "spine1.1");
  EXPECT_EQ(changed_blocks(*whole, *route_copy(complete, {}, route_copy(graph).routes).routes), 0);
}

TEST_F(RepairTest, ACableThatSlowsDownIsRelieved) {
  const SwitchIndex leaf = named(graph, "leaf1.1");
  const PortNumber port = port_towards(graph, leaf, named(graph, "spine1.1"));
  Trunk& trunk = graph.switches[leaf].trunks[port];
  trunk.gbps = graph.switches[trunk.peer].trunks[trunk.peer_port].gbps = 25;
  const SharedRoutes relieved = route_copy(graph, {}, whole).routes;
  EXPECT_LT(2 * std::ranges::count(*relieved->tables[leaf], port),
            std::ranges::count(*whole->tables[leaf], port));
}

TEST_F(RepairTest, AHostThatLeavesChangesNoTable) {
  graph.endpoints.erase(graph.endpoints.begin() + 9);
  EXPECT_EQ(route_copy(graph, {}, whole).routes->tables, whole->tables);
}

TEST(Repair, HostsThatArriveMoveNoOtherRoute) {
  std::mt19937 random(1);
  for (Graph graph : {three_level_tree(4), torus({4, 4}, 1), irregular(13, 4, 2, random)}) {
    SharedRoutes routes = route_copy(graph).routes;
    for (int host = 0; host < 40; ++host) {
      add_endpoint(graph, graph.endpoints[random() % graph.endpoints.size()].leaf);
      const SharedRoutes grown = route_copy(graph, {}, routes).routes;
      ASSERT_EQ(needless_moves(*routes, *grown), 0);
      routes = grown;
    }
  }
}

TEST_F(RepairTest, AClusterWhoseHostsStartOneByOneEndsUpBalanced) {
  const std::vector<Endpoint> hosts = std::exchange(graph.endpoints, {});
  SharedRoutes routes = route_copy(graph).routes;
  for (const Endpoint& host : hosts) {
    graph.endpoints.push_back(host);
    routes = route_copy(graph, {}, routes).routes;
  }
  EXPECT_GT(random_share(*routes), 0.93 * random_share(*whole));
}

TEST(Repair, MostFaultsOfOtherTopologiesAreRepairedInPlaceAndBalanceDoesNotDecay) {
  std::mt19937 random(5);
  for (Graph graph :
       {torus({5, 5, 3}, 1), dragonfly(5, 2, 2), irregular(64, 6, 2, random), three_level_tree(8)}) {
    SharedRoutes routes = route_copy(graph).routes;
    int repairs = 0;
    for (int fault = 0; fault < 30; ++fault) {
      damage(graph, random);
      const Outcome outcome = route_copy(graph, {}, routes);
      repairs += outcome.is_repair ? 1 : 0;
      routes = outcome.routes;
    }
    EXPECT_GE(repairs, 24) << routes->topology;
    EXPECT_GT(random_share(*routes), 0.95 * random_share(*route_copy(graph).routes)) << routes->topology;
  }
}

class AdoptionTest : public testing::Test {
 protected:
  AdoptionTest() {
    // Another manager's habits: its own choice of spines, no routes between them, and old entries.
    const SharedRoutes foreign = route_copy(graph, {{"dor"}}).routes;
    for (const SharedTable& table : foreign->tables) tables.push_back(*table);
    for (SwitchIndex spine = kLeaves; spine < tables.size(); ++spine) {
      for (SwitchIndex other = kLeaves; other < tables.size(); ++other) {
        if (other != spine) tables[spine][graph.switches[other].lid.value] = kNoRoute;
      }
    }
    for (Table& table : tables) table[graph.top_lid.value + 1] = 1;
  }

  Adoption adopt_tables() const {
    std::vector<SharedTable> shared;
    shared.reserve(tables.size());
    for (const Table& table : tables) shared.push_back(std::make_shared<const Table>(table));
    return adopt(std::make_shared<const Graph>(graph), {}, shared, {});
  }

  static constexpr SwitchIndex kLeaves = 6;
  Graph graph = two_level_tree(kLeaves, 3, 3);
  std::vector<Table> tables;
};

TEST_F(AdoptionTest, KeepsSoundTablesAndSaysThatTheyAreWorse) {
  const std::vector<Table> original = tables;
  tables[0].resize(3 * kLidsPerBlock, 2);
  tables[1].resize(graph.top_lid.value + 2);
  const Adoption adoption = adopt_tables();
  ASSERT_TRUE(adoption.adopted.routes);
  for (SwitchIndex at = 0; at < tables.size(); ++at)
    EXPECT_EQ(*adoption.adopted.routes->tables[at], original[at]);
  EXPECT_EQ(adoption.mended_lids, 0);
  EXPECT_LT(adoption.adopted_share, 0.8 * adoption.fresh_share);
}

TEST_F(AdoptionTest, AdoptedTablesTakeSmallRepairs) {
  const SharedRoutes adopted = adopt_tables().adopted.routes;
  EXPECT_EQ(route_copy(graph, {}, adopted).routes, adopted);
  unplug(graph, "leaf1", "spine0");
  const Outcome outcome = route_copy(graph, {}, adopted);
  EXPECT_TRUE(outcome.is_repair);
  EXPECT_EQ(needless_moves(*adopted, *outcome.routes), 0);
}

TEST_F(AdoptionTest, MendsHolesAndForwardingLoops) {
  tables[0][graph.endpoints[5].lid.value] = kNoRoute;
  tables[kLeaves][graph.endpoints[9].lid.value] = port_towards(graph, kLeaves, 0);
  tables[0][graph.endpoints[0].lid.value] = 2;
  const Adoption adoption = adopt_tables();
  EXPECT_EQ(adoption.mended_lids, 3);
  EXPECT_FALSE(can_deadlock(*adoption.adopted.routes, true));
}

TEST_F(AdoptionTest, RejectsEmptyTables) {
  tables.clear();
  const Adoption adoption = adopt_tables();
  EXPECT_FALSE(adoption.adopted.routes);
  EXPECT_TRUE(adoption.fresh.routes);
}

TEST(Adoption, RejectsACreditLoop) {
  const SharedRoutes unsafe =
      route_copy(torus({6}, 1), {.engines = {"minhop"}, .allow_credit_loops = true}).routes;
  const Adoption adoption = adopt(unsafe->graph, {}, unsafe->tables, {});
  EXPECT_FALSE(adoption.adopted.routes);
  EXPECT_THAT(adoption.adopted.warnings, ElementsAre(HasSubstr("credit loop: switch")));
}

TEST(Adoption, KeepsItsOwnRepairedTablesAndCarriesOnFromThem) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Graph graph = awkward(random);
    const SharedRoutes first = route_copy(graph).routes;
    damage(graph, random);
    const SharedRoutes repaired = route_copy(graph, {}, first).routes;
    const SharedRoutes adopted = adopt(repaired->graph, {}, repaired->tables, {}).adopted.routes;
    ASSERT_TRUE(adopted);
    EXPECT_EQ(adopted->tables, repaired->tables);
    damage(graph, random);
    EXPECT_FALSE(can_deadlock(*route_copy(graph, {}, adopted).routes));
  }
}

}  // namespace
}  // namespace ibsmd::routing::fabrics
