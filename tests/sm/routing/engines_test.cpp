#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fabrics.hpp"
#include "sm/routing/engines/engine.hpp"

namespace ibsmd::routing::fabrics {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// How many routes between hosts cross each cable.
std::map<Hop, int> host_routes(const Routes& routes) {
  std::map<Hop, int> counts;
  for (const Endpoint& from : routes.graph->endpoints) {
    for (const Endpoint& to : routes.graph->endpoints) {
      if (!from.is_host || !to.is_host) continue;
      for (const Hop hop : path(routes, from.leaf, to.lid)) ++counts[hop];
    }
  }
  return counts;
}

std::size_t longest_host_path(const Routes& routes) {
  std::size_t longest = 0;
  for (const Endpoint& from : routes.graph->endpoints) {
    for (const Endpoint& to : routes.graph->endpoints) {
      if (from.is_host && to.is_host) longest = std::max(longest, path(routes, from.leaf, to.lid).size());
    }
  }
  return longest;
}

TEST(Auto, SaysWhatItFound) {
  std::mt19937 random(1);
  const auto found = [](const Graph& graph) { return route_copy(graph).routes->topology; };
  EXPECT_EQ(found({}), "fabric without switches");
  EXPECT_EQ(found(torus({1}, 3)), "single switch");
  EXPECT_EQ(found(two_level_tree(4, 2, 2)), "2-level fat tree");
  EXPECT_EQ(found(three_level_tree(6)), "3-level fat tree");
  EXPECT_EQ(found(torus({7}, 1)), "ring");
  EXPECT_EQ(found(torus({5, 5}, 1)), "torus or mesh");
  EXPECT_EQ(found(dragonfly(6, 1, 2)), "dragonfly");
  EXPECT_EQ(found(irregular(60, 4, 1, random)), "irregular fabric");
}

TEST(Auto, AWholeTreeCarriesEveryShiftWithoutContention) {
  const SharedRoutes routes = route_copy(three_level_tree(6)).routes;
  for (std::size_t shift = 1; shift < 54; ++shift) EXPECT_EQ(shift_share(*routes, shift), 1) << shift;
}

TEST(Auto, AdaptersInSwitchesMoveNoHostRoute) {
  Graph graph = three_level_tree(6);
  const auto plain = host_routes(*route_copy(graph).routes);
  for (SwitchIndex at = 0; at < graph.switches.size(); ++at) add_endpoint(graph, at).is_host = false;
  const SharedRoutes routes = route_copy(graph).routes;
  EXPECT_EQ(host_routes(*routes), plain);
  EXPECT_FALSE(can_deadlock(*routes));
}

TEST(Auto, AnUntidyTreeIsStillATree) {
  Graph graph = three_level_tree(8);
  const double whole = random_share(*route_copy(graph).routes);
  add_endpoint(graph, named(graph, "spine1.1"));
  add_cable(graph, add_switch(graph, "service", 1), named(graph, "core0.0"));
  std::erase_if(graph.endpoints, [&](const Endpoint& each) {
    return each.leaf == named(graph, "leaf2.0") && each.leaf_port > 1;
  });
  unplug(graph, "leaf7.3", "spine7.0");
  unplug(graph, "spine3.2", "core2.1");
  const SharedRoutes routes = route_copy(graph).routes;
  EXPECT_EQ(routes->topology, "3-level fat tree");
  EXPECT_GT(random_share(*routes), 0.96 * whole);
}

TEST(Auto, BeatsPlainUpDownWhereThereIsNoTree) {
  std::mt19937 random(3);
  for (const Graph& graph : {torus({6, 6}, 2), dragonfly(4, 2, 2), irregular(40, 5, 2, random)}) {
    EXPECT_GT(random_share(*route_copy(graph).routes),
              1.03 * random_share(*route_copy(graph, {{"updn"}}).routes));
  }
}

TEST(Auto, SharesParallelCablesByTheirRates) {
  Graph graph;
  add_switch(graph, "left", 20);
  add_switch(graph, "right", 20);
  for (const std::uint16_t gbps : std::vector<std::uint16_t>{200, 200, 50}) add_cable(graph, 0, 1, gbps);
  auto counts = host_routes(*route_copy(graph).routes);
  EXPECT_NEAR((counts[{0, 21}]), (counts[{0, 22}]), 20);
  EXPECT_GT((counts[{0, 23}]), 0);
  EXPECT_LE((3 * counts[{0, 23}]), (counts[{0, 21}]));
}

TEST(Auto, SpreadsTheLidsOfAPortWithoutHarmToTheFirst) {
  Graph graph = two_level_tree(4, 4, 4);
  number_lids(graph, 2);
  const SharedRoutes routes = route_copy(graph).routes;
  for (const Endpoint& host : graph.endpoints) {
    std::set<Hop> first_hops;
    for (std::size_t offset = 0; offset < 4; ++offset)
      first_hops.insert(path(*routes, (host.leaf + 1) % 4, host.lid + offset)[0]);
    EXPECT_EQ(first_hops.size(), 4);
  }
  EXPECT_EQ(shift_share(*routes, 5), 1);
}

TEST(Auto, UsesAnAvoidedCableOnlyWhenNothingElseConnects) {
  Graph graph = torus({4}, 1);
  const Hop avoided{0, port_towards(graph, 0, 1)};
  const Hop back{1, port_towards(graph, 1, 0)};
  const SharedRoutes before = route_copy(graph).routes;
  graph.switches[0].trunks[avoided.port].avoided = true;
  const SharedRoutes drained = route_copy(graph, {}, before).routes;
  EXPECT_FALSE(host_routes(*drained).contains(avoided));
  EXPECT_FALSE(host_routes(*drained).contains(back));

  unplug(graph, "switch2", "switch3");
  EXPECT_TRUE(host_routes(*route_copy(graph, {}, drained).routes).contains(avoided));
}

TEST(Router, UsesTheHighestPortsOfTheLargestSwitches) {
  constexpr std::size_t kMostPorts = 254;
  Graph graph;
  for (const char* name : {"a", "b", "c", "d", "e"})
    graph.switches[add_switch(graph, name, 1)].trunks.resize(kMostPorts - 1);
  for (SwitchIndex at = 0; at < 5; ++at) add_cable(graph, at, (at + 1) % 5);
  EXPECT_FALSE(can_deadlock(*route_copy(graph).routes));
  EXPECT_THAT(route_copy(graph, {{"minhop"}}).warnings, ElementsAre(HasSubstr("port 254")));
}

TEST(Router, RefusesAnImpossibleGraphWithTheCause) {
  Graph split = two_level_tree(2, 1, 1);
  unplug(split, "leaf0", "spine0");
  EXPECT_THAT(route_copy(split).warnings, ElementsAre(HasSubstr("not all connected")));
  Graph graph = two_level_tree(2, 1, 1);
  graph.endpoints[0].lid = graph.endpoints[1].lid;
  EXPECT_THAT(route_copy(graph).warnings, ElementsAre(HasSubstr("two ports hold LID")));
  graph.endpoints[0].lid = Lid(900);
  EXPECT_THAT(route_copy(graph).warnings, ElementsAre(HasSubstr("above the top LID")));
}

TEST(Router, GivesNothingOnceStopped) {
  const std::stop_source source;
  source.request_stop();
  for (const Graph& graph : {two_level_tree(2, 2, 2), torus({4, 4}, 1)}) {
    const Outcome outcome = route(std::make_shared<const Graph>(graph), {}, nullptr, source.get_token());
    EXPECT_FALSE(outcome.routes);
    EXPECT_THAT(outcome.warnings, ElementsAre("routing was stopped"));
  }
}

TEST(EngineList, FallsThroughRefusalsAndCreditLoops) {
  const Graph ring = torus({6}, 1);
  const Outcome outcome = route_copy(ring, {{"ftree", "minhop", "updn"}});
  EXPECT_EQ(outcome.routes->engine, "updn");
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("not a fat tree"), HasSubstr("credit loop: switch")));
  EXPECT_EQ(route_copy(ring, {{"minhop"}}).routes->engine, "auto");
  EXPECT_FALSE(route_copy(ring, {{"minhop", "no_fallback"}}).routes);
}

TEST(EngineList, KeepsACreditLoopOnlyWhenAllowed) {
  const Outcome outcome = route_copy(torus({6}, 1), {.engines = {"minhop"}, .allow_credit_loops = true});
  EXPECT_TRUE(can_deadlock(*outcome.routes, true));
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("can deadlock")));
}

TEST(EngineList, ChecksNames) {
  const auto check = [](std::string_view list) { return check_engines(split_engine_list(list)); };
  EXPECT_THAT(split_engine_list(" ftree, updn,,no_fallback"), ElementsAre("ftree", "updn", "no_fallback"));
  EXPECT_THAT(check("ftree,updn,no_fallback").error, IsEmpty());
  EXPECT_THAT(check("ftree,fast").error, HasSubstr("unknown routing engine 'fast'"));
  EXPECT_THAT(check("ar_torus").warnings, ElementsAre(HasSubstr("torus-2QoS routes a torus")));
  EXPECT_THAT(check("dfp2,no_fallback").error, HasSubstr("needs an engine"));
  EXPECT_EQ(route_copy(two_level_tree(2, 2, 2), {{"dfp2", "updn"}}).routes->engine, "updn");
  EXPECT_EQ(route_copy(two_level_tree(2, 2, 2), {{"chain"}}).routes->engine, "auto");
  EXPECT_THAT(check("no_fallback").error, HasSubstr("needs an engine"));
  EXPECT_THAT(check("ar_ftree").warnings, ElementsAre(HasSubstr("static routes of ftree")));
  EXPECT_EQ(route_copy(two_level_tree(2, 2, 2), {{"ar_updn"}}).routes->engine, "updn");
}

TEST(EngineList, KnowsWhichEnginesMayUseVls) {
  for (const char* name : {"dfsssp", "lash", "nue"}) EXPECT_TRUE(may_use_vls(name)) << name;
  for (const char* name : {"auto", "sssp", "ar_updn", "no_fallback"}) EXPECT_FALSE(may_use_vls(name)) << name;
}

TEST(UpDown, ClimbsOnlyToTheGivenRoots) {
  const Graph graph = two_level_tree(4, 3, 3);
  const auto spines_used = [&](const std::vector<Guid>& roots) {
    std::set<std::string> names;
    for (const auto& [hop, count] : host_routes(*route_copy(graph, {{"updn"}, roots}).routes)) {
      if (hop.at >= 4) names.insert(graph.switches[hop.at].name);
    }
    return names;
  };
  EXPECT_THAT(spines_used({graph.switches[5].guid}), ElementsAre("spine1"));
  EXPECT_THAT(spines_used({graph.switches[4].guid, graph.switches[6].guid}), ElementsAre("spine0", "spine2"));
  EXPECT_THAT(route_copy(graph, {{"updn"}, {Guid(1)}}).warnings,
              ElementsAre(HasSubstr("none of the root GUIDs")));
}

TEST(Vls, BuyShortestPathsOnlyWhenPermittedAndPresent) {
  Graph graph = torus({5, 5}, 2);
  const Options options{.engines = {"dfsssp"}, .max_vls = 8};
  const SharedRoutes routes = route_copy(graph, options).routes;
  EXPECT_GT(routes->vls, 1);
  EXPECT_EQ(longest_host_path(*routes), 4);
  EXPECT_GT(random_share(*routes), random_share(*route_copy(graph).routes));

  EXPECT_THAT(route_copy(graph, {{"dfsssp"}}).warnings, ElementsAre(HasSubstr("-Q")));
  EXPECT_EQ(route_copy(graph, {{"nue"}}).routes->engine, "nue");
  EXPECT_EQ(route_copy(graph, {.max_vls = 8}).routes->vls, 1);
  graph.switches[3].trunks.back().vls = 1;
  EXPECT_EQ(route_copy(graph, options, routes).routes->vls, 1);
}

std::string dump_of(const Routes& routes) {
  std::string text;
  for (SwitchIndex at = 0; at < routes.tables.size(); ++at) {
    const Switch& each = routes.graph->switches[at];
    text +=
        fmt::format("Unicast lids [0-99] of switch Lid {} guid {} ('{}'):\n", each.lid, each.guid, each.name);
    const auto row = [&](Lid lid, const char* kind, Guid guid) {
      text += fmt::format("{:#06x} {:03} # {} portguid {}: 'a name'\n", lid.value,
                          (*routes.tables[at])[lid.value], kind, guid);
    };
    for (const Endpoint& host : routes.graph->endpoints) row(host.lid, "Channel Adapter", host.guid);
    for (const Switch& other : routes.graph->switches) row(other.lid, "Switch", other.guid);
    text += "99 lids dumped\n";
  }
  return text;
}

TEST(File, LoadsADumpAndFollowsPortsToTheirNewLids) {
  Graph graph = two_level_tree(3, 2, 2);
  const SharedRoutes saved = route_copy(graph, {{"dor"}}).routes;
  const Options options{.engines = {"file"},
                        .file = std::make_shared<const TableDump>(parse_table_dump(dump_of(*saved)))};
  EXPECT_EQ(changed_blocks(*saved, *route_copy(graph, options).routes), 0);

  std::swap(graph.endpoints.front().lid, graph.endpoints.back().lid);
  const SharedRoutes loaded = route_copy(graph, options).routes;
  EXPECT_EQ(loaded->engine, "file");
  EXPECT_EQ(host_routes(*loaded), host_routes(*saved));

  add_endpoint(graph, 0);
  EXPECT_THAT(route_copy(graph, options).warnings, ElementsAre(HasSubstr("no route to LID")));
  EXPECT_THAT(route_copy(graph, {{"file"}}).warnings, ElementsAre(HasSubstr("no file")));
}

TEST(File, ReadsDumpsAsToolsAndEditorsLeaveThem) {
  const TableDump dump = parse_table_dump(
      "\xEF\xBB\xBF# saved\r\n\r\nUnicast lids [0x0-0x2] of switch DR path slid 0; dlid 0; 0,1 guid 0x10 "
      "(top):\r\n"
      "  Lid  Out   Destination\r\n       Port     Info\r\n"
      "0x0001 010 : (Channel Adapter portguid 0x21: 'a')\r\t0x0002\t000\r\n2 valid lids dumped");
  EXPECT_THAT(dump.switches, ElementsAre(TableDump::Switch{Guid(0x10), {kNoRoute, 10, 0}}));
  EXPECT_THAT(dump.owners, ElementsAre(Guid(), Guid(0x21), Guid()));
}

TEST(File, NamesTheLineAndCauseOfAFault) {
  const auto fails_with = [](const char* text) {
    return testing::ThrowsMessage<BadTableDump>(HasSubstr(text));
  };
  const auto parsing = [](const std::string& text) { return [text] { parse_table_dump(text); }; };
  const std::string heading = "Unicast lids [0-2] of switch Lid 1 guid 0x10 ('a'):\n";
  EXPECT_THAT(parsing(""), fails_with("no tables"));
  EXPECT_THAT(parsing("0x0001 001"), fails_with("line 1: an entry before"));
  EXPECT_THAT(parsing("Unicast lids [0-2]"), fails_with("line 1: the heading lacks"));
  EXPECT_THAT(parsing(heading + heading), fails_with("line 2: a second table"));
  EXPECT_THAT(parsing(heading + "0xc000 001"), fails_with("line 2: the LID"));
  EXPECT_THAT(parsing(heading + "0x0001 256"), fails_with("line 2: the port"));
  EXPECT_THAT(parsing(heading + "0x0001"), fails_with("line 2: the port"));
  EXPECT_THAT(parsing(heading + "0x1 1\nnicast lids guid 0x20\n0x1 2"), fails_with("line 4: a second port"));
  EXPECT_THAT(parsing(std::string(70'000, 'x')), fails_with("limit of 65536 bytes"));
  EXPECT_THAT(parsing(std::string(1'000'001, '\n')), fails_with("limit of 1000000 lines"));
  std::string wide;
  for (int guid = 1; guid <= 5000; ++guid) wide += fmt::format("Unicast lids guid {:#x}\n0xbfff 1\n", guid);
  EXPECT_THAT(parsing(wide), fails_with("limit of 200000000 entries"));
}

TEST(File, SkipsStrayLinesWhereverThePiecesAreCut) {
  const std::string_view text =
      "$ dump_fts\r\n\x1B[1mUnicast\x1B[0m lids guid 0x10\r\n0x0001\u00A0002\r\nibwarn: timed out\r\n0x0002 "
      "003";
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    TableDumpParser parser;
    parser.feed(text.substr(0, cut));
    parser.feed(text.substr(cut));
    EXPECT_THAT(parser.finish().switches, ElementsAre(TableDump::Switch{Guid(0x10), {kNoRoute, 2, 3}}));
    EXPECT_EQ(parser.stray_lines().count, 2);
    EXPECT_EQ(parser.stray_lines().first_line, 1);
  }
}

}  // namespace
}  // namespace ibsmd::routing::fabrics
