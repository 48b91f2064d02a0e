// What holds for every engine on seeded fabrics. IBSMD_SEEDS=FIRST-LAST chooses others than the fixed set.

#include <cstdlib>
#include <set>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fabrics.hpp"
#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::routing::fabrics {
namespace {

// Later repairs balance against the loads that are remembered, so these must not drift from the tables.
void check_loads(const Routes& routes) {
  const RepairState& repair_state = *routes.repair_state;
  if (repair_state.uncounted_hosts > 0) return;
  const Network& network = *repair_state.network;
  std::vector<std::int32_t> counted(network.channel_count());
  for (const Destination& to : network.destinations()) {
    if (!to.is_host || to.offset > 0) continue;
    for (const SwitchIndex from : network.sources()) {
      for (const Hop hop : path(routes, from, to.lid))
        counted.at(network.out_of(hop.at, hop.port)) += network.hosts_on(from);
    }
  }
  for (const ChannelId id : network.channels()) ASSERT_EQ(repair_state.loads.front()[id], counted[id]);
}

void change_at_random(Graph& graph, std::mt19937& random) {
  const auto any_switch = [&] { return static_cast<SwitchIndex>(random() % graph.switches.size()); };
  const SwitchIndex at = any_switch();
  std::vector<Trunk>& trunks = graph.switches[at].trunks;
  switch (random() % 8) {
    case 0:
      add_endpoint(graph, at);
      break;
    case 1:
      add_cable(graph, at, any_switch());
      break;
    case 2:
      add_cable(graph, at, add_switch(graph, "added", static_cast<int>(random() % 3)));
      break;
    case 3:
      if (Trunk& trunk = trunks[random() % trunks.size()]; trunk.peer != kNoSwitch) trunk.avoided = true;
      break;
    default:
      break;
  }
  damage(graph, random);
}

class EveryEngine : public testing::TestWithParam<const char*> {
 protected:
  template <class Run>
  void for_each_seed(Run run) {
    unsigned first = 0;
    unsigned last = GetParam() == kAutoEngine ? 250 : 40;
    if (const char* const chosen = std::getenv("IBSMD_SEEDS")) {
      char dash = 0;
      ASSERT_TRUE(std::istringstream(chosen) >> first >> dash >> last) << "IBSMD_SEEDS must be FIRST-LAST";
    }
    for (unsigned seed = first; seed <= last && !HasFailure(); ++seed) {
      SCOPED_TRACE(fmt::format("replay with: IBSMD_SEEDS={0}-{0} ./run test -R EveryEngine", seed));
      std::mt19937 random(seed);
      run(random);
    }
  }

  static Options options_for(const Graph& graph, std::mt19937& random) {
    Options options{.engines = {GetParam()}, .max_vls = static_cast<std::uint8_t>(1 + random() % 8)};
    for (auto roots = random() % 2 == 0 ? 0 : 1 + random() % 2; roots > 0; --roots)
      options.roots.push_back(graph.switches[random() % graph.switches.size()].guid);
    return options;
  }

  static void check(const Outcome& outcome, const Options& options) {
    ASSERT_TRUE(outcome.routes) << testing::PrintToString(outcome.warnings);
    const Routes& routes = *outcome.routes;
    const std::set<std::string> host_traffic_only{"minhop", "sssp", "dor", "adopted"};
    ASSERT_FALSE(can_deadlock(routes, host_traffic_only.contains(routes.engine)));
    ASSERT_LE(routes.vls, may_use_vls(routes.engine) ? options.max_vls : 1);
    // Falling back on auto would hide an engine whose routes the verifier refuses.
    if (!host_traffic_only.contains(GetParam())) {
      for (const std::string& warning : outcome.warnings)
        EXPECT_THAT(warning, testing::Not(testing::HasSubstr("loop")));
    }
    check_loads(routes);
  }

  void run_through_changes(Graph graph, std::mt19937& random) {
    const Options options = options_for(graph, random);
    std::vector<Graph> history;
    SharedRoutes routes;
    for (int step = 0; step < 6; ++step) {
      const Outcome outcome = route_copy(graph, options, routes);
      ASSERT_NO_FATAL_FAILURE(check(outcome, options));
      routes = outcome.routes;
      own_results += routes->engine == GetParam() ? 1 : 0;
      history.push_back(graph);
      if (random() % 4 == 0) graph = history[random() % history.size()];
      change_at_random(graph, random);
    }
  }

  int own_results = 0;
};

TEST_P(EveryEngine, StaysWholeAndSafeThroughRandomFaultsAndRecoveries) {
  for_each_seed([&](std::mt19937& random) { run_through_changes(awkward(random), random); });
  if (std::getenv("IBSMD_SEEDS") == nullptr) {
    EXPECT_GT(own_results, 30);
  }
}

TEST_P(EveryEngine, CopesWithATangleOfAboutThirteenSwitches) {
  for_each_seed([&](std::mt19937& random) {
    run_through_changes(tangle(11 + static_cast<int>(random() % 5), random), random);
  });
}

TEST_P(EveryEngine, AdoptsOrRejectsScrambledTablesAndCarriesOn) {
  for_each_seed([&](std::mt19937& random) {
    Graph graph = awkward(random);
    const Options options = options_for(graph, random);
    std::vector<SharedTable> tables = route_copy(graph, {{"dnup"}}).routes->tables;
    for (auto faults = random() % 12; faults > 0; --faults) {
      const std::size_t at = random() % tables.size();
      Table table = *tables[at];
      const auto port = static_cast<PortNumber>(random() % graph.switches[at].trunks.size());
      table[random() % (graph.top_lid.value + 1)] = port;
      tables[at] = std::make_shared<const Table>(std::move(table));
    }
    Outcome outcome = adopt(std::make_shared<const Graph>(graph), options, tables, {}).adopted;
    for (int step = 0; step < 3 && outcome.routes; ++step) {
      ASSERT_NO_FATAL_FAILURE(check(outcome, options));
      change_at_random(graph, random);
      outcome = route_copy(graph, options, outcome.routes);
      ASSERT_TRUE(outcome.routes);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, EveryEngine,
                         testing::Values("auto", "minhop", "updn", "dnup", "ftree", "dor", "sssp", "dfsssp",
                                         "lash", "nue"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace ibsmd::routing::fabrics
