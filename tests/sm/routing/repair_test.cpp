#include <algorithm>
#include <utility>

#include <gmock/gmock.h>

#include "fabrics.hpp"
#include "sm/routing/engines/balancer.hpp"
#include "sm/routing/repair/rebalance.hpp"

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

// The routes between the hosts of other switches than `leaf` that moved.
int moves_apart_from(SwitchIndex leaf, const Routes& before, const Routes& after) {
  int moves = 0;
  for (const Endpoint& from : before.graph->endpoints) {
    for (const Endpoint& to : before.graph->endpoints) {
      if (from.leaf != leaf && to.leaf != leaf)
        moves += path(before, from.leaf, to.lid) != path(after, from.leaf, to.lid) ? 1 : 0;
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

TEST_F(RepairTest, ANewCableBetweenSpinesBringsFreshRoutes) {
  const Graph complete = graph;
  unplug(graph, "core1.1", "spine1.1");
  EXPECT_EQ(changed_blocks(*whole, *route_copy(complete, {}, route_copy(graph).routes).routes), 0);
}

TEST_F(RepairTest, ANewCableOfALeafIsPutToUseAndMovesNoRouteBetweenOtherLeaves) {
  const SwitchIndex leaf = named(graph, "leaf1.1");
  const SwitchIndex spine = named(graph, "spine1.1");
  Graph lacking = graph;
  unplug(lacking, "leaf1.1", "spine1.1");
  const SharedRoutes before = route_copy(lacking).routes;
  const Outcome outcome = route_copy(graph, {}, before);
  EXPECT_TRUE(outcome.is_repair);
  EXPECT_EQ(moves_apart_from(leaf, *before, *outcome.routes), 0);
  EXPECT_GT(random_share(*outcome.routes), 0.98 * random_share(*whole));

  const auto routes_over = [&](const Routes& routes, Hop hop) {
    std::ptrdiff_t count = 0;
    for (const Endpoint& from : graph.endpoints) {
      for (const Endpoint& to : graph.endpoints)
        count += std::ranges::count(path(routes, from.leaf, to.lid), hop);
    }
    return count;
  };
  for (const Hop hop :
       {Hop{leaf, port_towards(graph, leaf, spine)}, Hop{spine, port_towards(graph, spine, leaf)}})
    EXPECT_GT(4 * routes_over(*outcome.routes, hop), 3 * routes_over(*whole, hop));
}

TEST_F(RepairTest, ANewLeafMovesNoRouteInUseAsItsCablesAndThenItsHostsComeUp) {
  const SwitchIndex leaf = add_switch(graph, "new");
  SharedRoutes routes = whole;
  for (int step = 0; step < 8; ++step) {
    if (step < 4) {
      add_cable(graph, leaf, named(graph, "spine3." + std::to_string(step)));
    } else {
      add_endpoint(graph, leaf);
    }
    const Outcome outcome = route_copy(graph, {}, routes);
    EXPECT_TRUE(outcome.is_repair) << step;
    routes = outcome.routes;
  }
  EXPECT_EQ(moves_apart_from(leaf, *whole, *routes), 0);
  EXPECT_FALSE(can_deadlock(*routes));
  EXPECT_GT(random_share(*routes), 0.98 * random_share(*route_copy(graph).routes));
}

TEST_F(RepairTest, ANewLeafLeavesEarlierRepairsAloneAndALostCableStillGetsItsRoutesBack) {
  const SwitchIndex leaf = add_switch(graph, "new", 4);
  for (const char* spine : {"spine3.0", "spine3.1", "spine3.2", "spine3.3"})
    add_cable(graph, leaf, named(graph, spine));
  Graph damaged = graph;
  unplug(damaged, "core1.1", "spine1.1");
  Graph without_leaf = damaged;
  remove_switch(without_leaf, leaf);

  const SharedRoutes repaired = route_copy(without_leaf, {}, whole).routes;
  const SharedRoutes grown = route_copy(damaged, {}, repaired).routes;
  EXPECT_EQ(moves_apart_from(leaf, *repaired, *grown), 0);
  EXPECT_EQ(moves_apart_from(leaf, *whole, *route_copy(graph, {}, grown).routes), 0);
}

TEST_F(RepairTest, ACableInPlaceOfAHostDoesNotSendItsLidRound) {
  const Endpoint host = graph.endpoints.front();
  graph.endpoints.erase(graph.endpoints.begin());
  const SwitchIndex spine = named(graph, "spine0.0");
  std::vector<Trunk>& trunks = graph.switches[spine].trunks;
  graph.switches[host.leaf].trunks[host.leaf_port] = {spine, static_cast<PortNumber>(trunks.size()), 8, 100};
  trunks.push_back({host.leaf, host.leaf_port, 8, 100});
  const Outcome outcome = route_copy(graph, {}, whole);
  ASSERT_TRUE(outcome.is_repair);
  EXPECT_EQ((*outcome.routes->tables[host.leaf])[host.lid.value], kNoRoute);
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

TEST(Repair, MostFaultsOfOtherTopologiesAreRepairedInPlaceAndTheBalanceIsWonBack) {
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
    if (const auto better = find_improvement(*routes, {})) routes = better->routes;
    EXPECT_GT(random_share(*routes), 0.98 * random_share(*route_copy(graph).routes)) << routes->topology;
  }
}

// Hosts keep the SL that the SA once gave them.
TEST(Repair, KeepsTheServiceLevelsOfRoutesThatStay) {
  Graph graph = torus({5, 5}, 2);
  const Options options{.engines = {"dfsssp"}, .max_vls = 8};
  // VLs can be swapped at will, and no fresh choice would give these.
  Routes before = *route_copy(graph, options).routes;
  ASSERT_GT(before.vls, 1);
  for (Sl& level : before.levels) level = Sl(static_cast<std::uint8_t>(before.vls - 1 - level.value));
  graph.endpoints.pop_back();
  const SharedRoutes after = route_copy(graph, options, std::make_shared<const Routes>(before)).routes;
  for (SwitchIndex one = 0; one < graph.switches.size(); ++one) {
    for (SwitchIndex other = 0; other < one; ++other)
      ASSERT_EQ(after->service_level(one, other), before.service_level(one, other));
  }
}

TEST_F(RepairTest, FreshRoutesAndALightRepairNeedNoImprovement) {
  EXPECT_FALSE(find_improvement(*whole, {}));
  graph.endpoints.pop_back();
  EXPECT_FALSE(find_improvement(*route_copy(graph, {}, whole).routes, {}));
}

TEST_F(RepairTest, EachStepTowardsBetterRoutesIsSmallSoundAndCanBeRepaired) {
  const Graph complete = graph;
  std::mt19937 random(1);
  std::vector<Endpoint> hosts = std::exchange(graph.endpoints, {});
  std::ranges::shuffle(hosts, random);
  SharedRoutes routes;
  for (const Endpoint& host : hosts) {
    graph.endpoints.push_back(host);
    std::ranges::sort(graph.endpoints, {}, &Endpoint::lid);
    routes = route_copy(graph, {}, routes).routes;
  }
  const SharedRoutes goal = find_improvement(*routes, {}).value().routes;
  EXPECT_EQ(changed_blocks(*whole, *goal), 0);

  unplug(graph, "leaf1.1", "spine1.1");
  int steps = 0;
  for (; routes != goal; ++steps) {
    const SharedRoutes next = step_towards(*routes, goal, 1, {});
    EXPECT_LE(changed_blocks(*routes, *next), complete.switches.size());
    EXPECT_FALSE(can_deadlock(*next));
    EXPECT_EQ(needless_moves(*next, *route_copy(graph, {}, next).routes), 0);
    routes = next;
  }
  EXPECT_GT(steps, 2);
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

TEST(Adoption, CountsNoLoadForRoutesThatGoRound) {
  const Graph graph = torus({5}, 1);
  const Network network(graph);
  LftBuilder lfts(graph);
  const Lid lid = graph.endpoints[0].lid;
  for (const auto& [from, to] : {std::pair{1U, 0U}, {2, 3}, {3, 4}, {4, 3}})
    lfts.set(from, lid, port_towards(graph, from, to));
  const Loads loads = count_loads(network, lfts, {}).front();
  for (const ChannelId id : network.channels())
    EXPECT_EQ(loads[id], network[id].from == 1 && network[id].to == 0 ? 1 : 0);
}

TEST(Adoption, CutsALoopThatNoRouteToAHostShows) {
  Graph graph = torus({5}, 1);
  graph.top_lid = graph.top_lid + 1;
  const SharedRoutes own = route_copy(graph, {}).routes;
  LftBuilder lfts(graph, own->tables);
  lfts.set(3, graph.top_lid, port_towards(graph, 3, 4));
  lfts.set(4, graph.top_lid, port_towards(graph, 4, 3));
  const SharedRoutes adopted = adopt(own->graph, {}, lfts.tables(), {}).adopted.routes;
  ASSERT_EQ(adopted->engine, "adopted");
  EXPECT_NE((*adopted->tables[3])[graph.top_lid.value] == kNoRoute,
            (*adopted->tables[4])[graph.top_lid.value] == kNoRoute);
}

// With so many cables, the turns are too many to rank, and the repairs follow the named engine's rules.
TEST(Adoption, RepairsTakeNoVlsThatTheEngineWouldNot) {
  constexpr SwitchIndex kSwitches = 9;
  Graph graph;
  for (SwitchIndex at = 0; at < kSwitches; ++at) {
    add_switch(graph, std::to_string(at), 1);
    for (SwitchIndex cable = 0; cable < 30 * at; ++cable) add_cable(graph, cable % at, at);
  }
  const Options options{.engines = {"minhop"}, .max_vls = 8};
  const SharedRoutes foreign = route_copy(graph, {{"dor"}}).routes;
  std::vector<SharedTable> tables = foreign->tables;
  Table table = *tables[0];
  table[0] = 0;
  tables[0] = std::make_shared<const Table>(table);
  const SharedRoutes adopted = adopt(foreign->graph, options, tables, {}).adopted.routes;
  ASSERT_EQ(adopted->engine, "adopted");

  for (SwitchIndex at = 0; at < kSwitches; ++at) {
    for (const Trunk trunk : graph.switches[at].trunks) {
      if (trunk.peer == kNoSwitch || trunk.peer < at) continue;
      const bool is_in_ring = trunk.peer == at + 1 || trunk.peer - at == kSwitches - 1;
      if (!is_in_ring || trunk.peer_port != port_towards(graph, trunk.peer, at))
        unplug(graph, trunk.peer, trunk.peer_port);
    }
  }
  const SharedRoutes repaired = route_copy(graph, options, adopted).routes;
  EXPECT_EQ(repaired->vls, 1);
  EXPECT_FALSE(can_deadlock(*repaired));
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
