// The engines whose routes climb and then descend.

#include <algorithm>

#include "sm/routing/engines/engine.hpp"

namespace ibsmd::routing {
namespace {

std::vector<SwitchIndex> roots_of(const Job& job) {
  std::vector<SwitchIndex> roots;
  for (const SwitchIndex at : job.network.switches()) {
    if (std::ranges::count(job.options.roots, job.graph.switches[at].guid) > 0) roots.push_back(at);
  }
  return roots;
}

Attempt descend_from(const Job& job, std::span<const SwitchIndex> roots) {
  const std::vector<SwitchIndex> nearest_first = distances_from(job.network, roots).nearest_first;
  return follow(job, Strategy::up_down(job.network, connected_order(job.network, nearest_first),
                                       Strategy::Paths::kShortest));
}

// Of the switches farthest from any host, the one nearest to the middle of a longest path.
SwitchIndex natural_root(const Network& network) {
  const std::vector<int> heights = distances_from(network, network.sources()).hops;
  const Distances from_one_end = distances_from(network, distances_from(network, 0).nearest_first.back());
  const Distances from_other_end = distances_from(network, from_one_end.nearest_first.back());
  return std::ranges::min(network.switches(), {}, [&](SwitchIndex at) {
    return std::pair(-heights[at], std::max(from_one_end.hops[at], from_other_end.hops[at]));
  });
}

}  // namespace

Attempt route_down_up(const Job& job) {
  if (auto tree = recognise_tree(job.network))
    return follow(job, Strategy::for_tree(job.network, std::move(*tree)));
  const SwitchIndex root = natural_root(job.network);
  return descend_from(job, std::span(&root, 1));
}

Attempt route_up_down(const Job& job) {
  if (job.options.roots.empty()) return route_down_up(job);
  const std::vector<SwitchIndex> roots = roots_of(job);
  if (roots.empty()) return Refusal{"none of the root GUIDs is a switch of this fabric"};
  if (roots.size() == 1 || !recognise_tree(job.network)) return descend_from(job, roots);
  return follow(job, Strategy::for_tree(job.network, tree_under(job.network, roots)));
}

Attempt route_fat_tree(const Job& job) {
  if (!job.options.roots.empty()) return route_up_down(job);
  std::optional<TreeShape> tree = recognise_tree(job.network);
  if (!tree) return Refusal{"the fabric is not a fat tree"};
  return follow(job, Strategy::for_tree(job.network, std::move(*tree)));
}

}  // namespace ibsmd::routing
