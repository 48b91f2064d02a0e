// Routing, verification, repair and memory, on fat trees of 648 to 39,366 hosts and on other shapes.

#include <fstream>
#include <string>

#include <benchmark/benchmark.h>
#include <malloc.h>

#include "fabrics.hpp"
#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::routing::fabrics {
namespace {

using benchmark::State;

constexpr double kMebibyte = 1 << 20;

// The arguments are the levels and the radix.
Graph tree_for(const State& state) {
  const auto radix = static_cast<int>(state.range(1));
  return state.range(0) == 2 ? two_level_tree(radix, radix / 2, radix / 2) : three_level_tree(radix);
}

void all_trees(benchmark::internal::Benchmark* each) {
  each->ArgNames({"levels", "radix"})->Unit(benchmark::kMillisecond);
  each->Args({2, 36})->Args({3, 18})->Args({3, 24})->Args({3, 36})->Args({3, 54});
}

void time_routing(State& state, const Graph& graph, const Options& options, const SharedRoutes& previous) {
  const auto shared = std::make_shared<const Graph>(graph);
  Outcome outcome;
  while (state.KeepRunning()) outcome = route(shared, options, previous, {});
  if (!outcome.routes) return state.SkipWithError(outcome.warnings.back().c_str());
  state.counters["hosts"] = static_cast<double>(graph.endpoints.size());
  if (previous) state.counters["blocks"] = static_cast<double>(changed_blocks(*previous, *outcome.routes));
}

void route_tree(State& state) { time_routing(state, tree_for(state), {}, nullptr); }

void route_other(State& state, Graph (*make)(), const Options& options) {
  time_routing(state, make(), options, nullptr);
}

void verify_tree(State& state) {
  const SharedRoutes routes = route_copy(tree_for(state)).routes;
  while (state.KeepRunning()) benchmark::DoNotOptimize(verify(*routes));
}

void repair_tree(State& state, void (*change)(Graph&)) {
  Graph graph = tree_for(state);
  const SharedRoutes whole = route_copy(graph).routes;
  change(graph);
  time_routing(state, graph, {}, whole);
}

// The last port of the first leaf.
Trunk an_uplink(const Graph& graph) { return graph.switches[graph.endpoints.front().leaf].trunks.back(); }
void lose_cable(Graph& graph) { unplug(graph, an_uplink(graph).peer, an_uplink(graph).peer_port); }
void lose_spine(Graph& graph) { remove_switch(graph, an_uplink(graph).peer); }
void gain_host(Graph& graph) { add_endpoint(graph, graph.endpoints.front().leaf); }

double status_mebibytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

void memory_for_tree(State& state) {
  const auto graph = std::make_shared<const Graph>(tree_for(state));
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;  // resets the peak
  const double before = status_mebibytes("VmRSS:");
  while (state.KeepRunning()) benchmark::DoNotOptimize(route(graph, {}, nullptr, {}));
  state.counters["peak_MiB"] = status_mebibytes("VmHWM:") - before;
  state.counters["tables_MiB"] =
      static_cast<double>(graph->switches.size() * table_length(*graph)) / kMebibyte;
}

Graph a_torus() { return torus({6, 6, 6}, 3); }
Graph a_dragonfly() { return dragonfly(8, 4, 4); }
Graph a_large_irregular_fabric() {
  std::mt19937 random(1);
  return irregular(1000, 8, 4, random);
}

BENCHMARK(route_tree)->Apply(all_trees);
BENCHMARK(verify_tree)->Apply(all_trees);
BENCHMARK_CAPTURE(repair_tree, lose_cable, lose_cable)->Apply(all_trees);
BENCHMARK_CAPTURE(repair_tree, lose_spine, lose_spine)->Apply(all_trees);
BENCHMARK_CAPTURE(repair_tree, gain_host, gain_host)->Apply(all_trees);
BENCHMARK(memory_for_tree)->Apply(all_trees)->Iterations(1);
BENCHMARK_CAPTURE(route_other, torus, a_torus, Options())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(route_other, torus_on_vls, a_torus, Options{.engines = {"dfsssp"}, .max_vls = 8})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(route_other, dragonfly, a_dragonfly, Options())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(route_other, irregular, a_large_irregular_fabric, Options())->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ibsmd::routing::fabrics
