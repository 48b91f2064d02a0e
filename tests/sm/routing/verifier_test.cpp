#include "sm/routing/verify/verifier.hpp"

#include <map>

#include <gmock/gmock.h>

#include "fabrics.hpp"

namespace ibsmd::routing::fabrics {
namespace {

using Kind = Verdict::Kind;
using testing::HasSubstr;

Routes with_entry(Routes routes, SwitchIndex at, Lid lid, PortNumber port) {
  Table table = *routes.tables[at];
  table[lid.value] = port;
  routes.tables[at] = std::make_shared<const Table>(std::move(table));
  return routes;
}

// A ring of four in which everything travels the same way round.
Routes one_way_ring() {
  Routes routes = *route_copy(torus({4}, 1)).routes;
  const Graph& graph = *routes.graph;
  for (SwitchIndex at = 0; at < 4; ++at) {
    for (const Endpoint& host : graph.endpoints) {
      if (host.leaf == at) continue;
      const PortNumber onward = port_towards(graph, at, (at + 1) % 4);
      routes = with_entry(routes, at, host.lid, onward);
      routes = with_entry(routes, at, graph.switches[host.leaf].lid, onward);
    }
  }
  return routes;
}

class VerifierTest : public testing::Test {
 protected:
  const Graph graph = two_level_tree(3, 2, 2);
  const Routes sound = *route_copy(graph).routes;
  const SwitchIndex spine0 = named(graph, "spine0");
  const SwitchIndex spine1 = named(graph, "spine1");
  const Endpoint far_host = graph.endpoints.back();
};

TEST_F(VerifierTest, NamesAHole) {
  const Verdict verdict = verify(with_entry(sound, 0, far_host.lid, kNoRoute));
  EXPECT_EQ(verdict.kind, Kind::kUnreachable);
  EXPECT_EQ(verdict.problem, "leaf0 has no route to LID 6");
}

TEST_F(VerifierTest, RefusesDeliveryToTheWrongPort) {
  for (const PortNumber port : Table{0, 1, 200}) {
    EXPECT_EQ(verify(with_entry(sound, far_host.leaf, far_host.lid, port)).kind, Kind::kUnreachable);
  }
}

TEST_F(VerifierTest, NamesAForwardingLoop) {
  Routes routes = with_entry(sound, 0, far_host.lid, port_towards(graph, 0, spine0));
  routes = with_entry(routes, spine0, far_host.lid, port_towards(graph, spine0, 0));
  const Verdict verdict = verify(routes);
  EXPECT_EQ(verdict.kind, Kind::kForwardingLoop);
  EXPECT_THAT(verdict.problem, HasSubstr("leaf0 port 3 -> spine0"));
}

TEST_F(VerifierTest, RefusesAShortTable) {
  Routes routes = sound;
  routes.tables[1] = std::make_shared<const Table>();
  EXPECT_EQ(verify(routes).kind, Kind::kUnreachable);
}

TEST_F(VerifierTest, ARouteBetweenSpinesIsNeededOnlyForAllTrafficOrByTheManager) {
  const Routes routes = with_entry(sound, spine0, graph.switches[spine1].lid, kNoRoute);
  EXPECT_EQ(verify(routes).kind, Kind::kUnreachable);
  EXPECT_EQ(verify(routes, {false, far_host.lid}).kind, Kind::kSound);
  EXPECT_EQ(verify(routes, {false, graph.switches[spine0].lid}).kind, Kind::kUnreachable);
  EXPECT_EQ(verify(routes, {false, graph.switches[spine1].lid}).kind, Kind::kUnreachable);
}

TEST_F(VerifierTest, ASpineThatNoHostUsesNeedsOnlyItsRouteToTheManager) {
  const bool uses_first = path(sound, 0, far_host.lid)[1].at == spine0;
  const Routes routes = with_entry(sound, uses_first ? spine1 : spine0, far_host.lid, kNoRoute);
  EXPECT_EQ(verify(routes, {false, graph.endpoints.front().lid}).kind, Kind::kSound);
  EXPECT_EQ(verify(routes, {false, far_host.lid}).kind, Kind::kUnreachable);
  EXPECT_EQ(verify(routes, {false}).kind, Kind::kUnreachable);
}

TEST(Verifier, NamesACreditLoopBySwitchAndPort) {
  for (const bool all_traffic : {true, false}) {
    const Verdict verdict = verify(one_way_ring(), {all_traffic});
    EXPECT_EQ(verdict.kind, Kind::kCreditLoop);
    EXPECT_EQ(verdict.problem,
              "credit loop: switch0 port 2 -> switch1 port 3 -> switch2 port 3 -> switch3 port 3 -> switch0 "
              "port 2");
  }
}

TEST(Verifier, CountsTheTrafficOfHostsThatAreLeftOut) {
  Routes routes = one_way_ring();
  Graph graph = *routes.graph;
  std::erase_if(graph.endpoints, [](const Endpoint& host) { return host.leaf % 2 == 1; });
  routes.graph = std::make_shared<const Graph>(graph);
  EXPECT_EQ(verify(routes, {false}).kind, Kind::kSound);

  graph.switches[1].has_strays = graph.switches[3].has_strays = true;
  routes.graph = std::make_shared<const Graph>(graph);
  EXPECT_EQ(verify(routes, {false}).kind, Kind::kCreditLoop);
}

TEST_F(VerifierTest, AStrayPacketNeedNotArrive) {
  Graph with_strays = graph;
  with_strays.switches[spine0].has_strays = true;
  Routes routes = with_entry(sound, spine0, far_host.lid, kNoRoute);
  routes.graph = std::make_shared<const Graph>(with_strays);
  for (const Endpoint& host : graph.endpoints) {
    if (host.leaf != far_host.leaf)
      routes = with_entry(routes, host.leaf, far_host.lid, port_towards(graph, host.leaf, spine1));
  }
  EXPECT_EQ(verify(routes, {false, graph.endpoints.front().lid}).kind, Kind::kSound);
}

TEST(Verifier, JudgesEachVlApartAndDemandsOneLevelBothWays) {
  const Routes sound = *route_copy(torus({6, 6}, 1), {.engines = {"dfsssp"}, .max_vls = 8}).routes;
  ASSERT_GT(sound.vls, 1);
  EXPECT_EQ(verify(sound).kind, Kind::kSound);

  Routes merged = sound;
  std::ranges::fill(merged.levels, Sl(1));
  EXPECT_THAT(verify(merged).problem, HasSubstr("credit loop on VL 1"));

  Routes lopsided = sound;
  lopsided.levels[1] = Sl(sound.levels[1] == Sl() ? 1 : 0);
  EXPECT_EQ(verify(lopsided).kind, Kind::kBadVl);

  Graph narrow = *sound.graph;
  for (Trunk& trunk : narrow.switches[0].trunks) trunk.vls = 1;
  Routes on_narrow = sound;
  on_narrow.graph = std::make_shared<const Graph>(narrow);
  EXPECT_EQ(verify(on_narrow).kind, Kind::kBadVl);
}

TEST(Verifier, AgreesWithBruteForceOnPlantedFaults) {
  std::map<Kind, int> seen;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const Graph graph = awkward(random);
    if (graph.endpoints.empty()) continue;
    const Routes before = *route_copy(graph).routes;
    const auto at = static_cast<SwitchIndex>(random() % graph.switches.size());
    const Lid lid = graph.endpoints[random() % graph.endpoints.size()].lid;
    const Routes after =
        with_entry(before, at, lid, static_cast<PortNumber>(random() % graph.switches[at].trunks.size()));

    const Kind kind = verify(after).kind;
    ++seen[kind];
    EXPECT_EQ(verify_change(after, before, *verify(before).turns).kind, kind) << "seed " << seed;
    if (kind == Kind::kSound || kind == Kind::kCreditLoop) {
      EXPECT_EQ(can_deadlock(after), kind == Kind::kCreditLoop) << "seed " << seed;
    } else {
      EXPECT_THROW(can_deadlock(after), std::runtime_error) << "seed " << seed;
    }
  }
  for (const Kind kind : {Kind::kSound, Kind::kUnreachable, Kind::kForwardingLoop, Kind::kCreditLoop}) {
    EXPECT_GT(seen[kind], 0);
  }
}

TEST_F(VerifierTest, CheckingAChangeNoticesWhatChangedOnlyInTheGraph) {
  const auto kind_on = [&](const Graph& changed) {
    Routes routes = sound;
    routes.graph = std::make_shared<const Graph>(changed);
    return verify_change(routes, sound, *verify(sound).turns).kind;
  };
  EXPECT_EQ(kind_on(graph), Kind::kSound);

  Graph unplugged = graph;
  unplug(unplugged, "leaf0", "spine0");
  EXPECT_EQ(kind_on(unplugged), Kind::kUnreachable);

  Graph swapped = graph;
  std::swap(swapped.endpoints.front().lid, swapped.endpoints.back().lid);
  EXPECT_EQ(kind_on(swapped), Kind::kUnreachable);

  Graph grown = graph;
  add_endpoint(grown, 0);
  EXPECT_EQ(kind_on(grown), Kind::kUnreachable);
}

}  // namespace
}  // namespace ibsmd::routing::fabrics
