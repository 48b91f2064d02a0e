#include "sm/routing/router.hpp"

#include "sm/routing/path_finder.hpp"
#include "sm/routing/verifier.hpp"

namespace ibsmd::routing {

Outcome route(const std::shared_ptr<const Graph>& graph, const Options& /*options*/,
              const std::shared_ptr<const Routes>& previous, const std::stop_token& stop) {
  if (previous && *previous->graph == *graph) return {previous};
  Draft draft(*graph);
  if (!graph->switches.empty()) {
    const Network network(*graph);
    const SwitchIndex root = network.sources().empty() ? 0 : network.sources().front();
    const auto order = ChannelOrder::up_down(network, distances_from(network, root).nearest_first);
    Loads loads(network);
    PathFinder finder(network, order, draft);
    for (const Destination& destination : network.destinations()) {
      if (stop.stop_requested()) return {nullptr, {"routing was stopped"}};
      if (!finder.route_all(destination, loads, {kShortestPathsOnly})) {
        return {nullptr, {"the switches are not all connected"}};
      }
      draft.write(network, destination, finder.tree());
      if (destination.is_host) loads.add(network, finder.tree());
    }
  }
  auto routes = std::make_shared<const Routes>(Routes{graph, draft.tables(), "auto", "fabric"});
  const Verdict verdict = verify(*routes, {}, stop);
  if (!verdict.is_sound()) return {nullptr, {verdict.problem}};
  return {routes};
}

}  // namespace ibsmd::routing
