#include "sm/routing/topology.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

namespace ibsmd::routing {
namespace {

constexpr SwitchIndex kMostSwitchesSampled = 64;

// How the paths of two hops close up.
struct Census {
  std::size_t paths = 0;
  std::size_t triangles = 0;  // the ends are neighbours
  std::size_t squares = 0;    // the ends are joined by exactly one other such path
};

std::set<SwitchIndex> neighbours(const Network& network, SwitchIndex at) {
  std::set<SwitchIndex> found;
  for (const ChannelId in : network.into(at)) found.insert(network[in].from);
  return found;
}

Census take_census(const Network& network) {
  Census census;
  const SwitchIndex step = 1 + network.switch_count() / kMostSwitchesSampled;
  for (SwitchIndex start = 0; start < network.switch_count(); start += step) {
    const std::set<SwitchIndex> near = neighbours(network, start);
    std::map<SwitchIndex, std::size_t> paths_to;
    for (const SwitchIndex middle : near) {
      for (const SwitchIndex end : neighbours(network, middle)) ++paths_to[end];
    }
    paths_to.erase(start);
    for (const auto& [end, paths] : paths_to) {
      census.paths += paths;
      census.triangles += near.contains(end) ? paths : 0;
      census.squares += !near.contains(end) && paths == 2 ? paths : 0;
    }
  }
  return census;
}

}  // namespace

std::string describe_topology(const Network& network, const std::optional<TreeShape>& tree) {
  if (network.switch_count() == 1) return "single switch";
  if (network.switch_count() == 2) return "pair of switches";
  if (tree && tree->height > 1) return fmt::format("{}-level fat tree", tree->height);

  const auto neighbour_count = [&](SwitchIndex at) { return neighbours(network, at).size(); };
  const Census census = take_census(network);
  if (census.triangles == census.paths) return "full mesh";
  if (std::ranges::all_of(network.switches(), [&](SwitchIndex at) { return neighbour_count(at) <= 2; })) {
    return std::ranges::any_of(network.switches(), [&](SwitchIndex at) { return neighbour_count(at) == 1; })
               ? "chain"
               : "ring";
  }
  if (2 * census.squares > census.paths) return "torus or mesh";
  // In a large fabric, only groups of switches that are all joined make so many triangles.
  const bool is_sparse = network.channel_count() * 5 < network.switch_count() * network.switch_count();
  if (is_sparse && 5 * census.triangles > census.paths) return "dragonfly";
  return "irregular fabric";
}

}  // namespace ibsmd::routing
