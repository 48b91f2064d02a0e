#include "sm/routing/tree_shape.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>

namespace ibsmd::routing {
namespace {

constexpr std::size_t kMostLeavesSampled = 48;
// The share of pairs of leaves that must have a shortest path that climbs and then descends.
constexpr double kTreeLikeShare = 0.8;

// The switches with at least half as many hosts as the typical host's switch.
std::vector<SwitchIndex> main_leaves(const Network& network) {
  std::vector<SwitchIndex> leaves(network.sources().begin(), network.sources().end());
  std::ranges::sort(leaves, {}, [&](SwitchIndex at) { return network.hosts_on(at); });
  std::int32_t typical = 0;
  std::int32_t counted = 0;
  for (auto at = leaves.begin(); 2 * counted < network.host_count(); ++at) {
    typical = network.hosts_on(*at);
    counted += typical;
  }
  std::erase_if(leaves, [&](SwitchIndex at) { return 2 * network.hosts_on(at) < typical; });
  std::ranges::sort(leaves);
  return leaves;
}

std::vector<SwitchIndex> sample_of(const std::vector<SwitchIndex>& leaves) {
  const std::size_t count = std::min(leaves.size(), kMostLeavesSampled);
  std::vector<SwitchIndex> sample;
  sample.reserve(count);
  for (std::size_t i = 0; i < count; ++i) sample.push_back(leaves[i * leaves.size() / count]);
  return sample;
}

// Marks the switches on shortest paths from `origin` to other leaves that climb and then descend.
// Returns the number of leaves that have such a path.
std::size_t mark_tree_paths(const Network& network, const std::vector<int>& levels, SwitchIndex origin,
                            std::vector<bool>& is_needed) {
  const Distances distances = distances_from(network, origin);
  const std::vector<int>& hops = distances.hops;
  const std::vector<SwitchIndex>& nearest_first = distances.nearest_first;
  const auto for_each_step_to = [&](SwitchIndex at, auto visit) {
    for (const ChannelId in : network.into(at)) {
      const SwitchIndex from = network[in].from;
      const bool descends = levels[at] < levels[from];
      const bool only_climbs = levels[at] == hops[at];
      if (hops[from] + 1 == hops[at] && (descends || only_climbs)) visit(from);
    }
  };
  std::vector<bool> is_reached(network.switch_count());
  is_reached[origin] = true;
  for (const SwitchIndex at : nearest_first) {
    for_each_step_to(at, [&](SwitchIndex from) { is_reached[at] = is_reached[at] || is_reached[from]; });
  }
  std::size_t leaves = 0;
  std::vector<bool> leads_to_leaf(network.switch_count());
  for (auto at = nearest_first.rbegin(); *at != origin; ++at) {
    if (!is_reached[*at] || (levels[*at] > 0 && !leads_to_leaf[*at])) continue;
    leaves += levels[*at] == 0 ? 1 : 0;
    is_needed[*at] = true;
    for_each_step_to(*at, [&](SwitchIndex from) { leads_to_leaf[from] = true; });
  }
  return leaves;
}

// Appends `start` and those of its ancestors that are not yet placed, level by level.
void place_with_ancestors(const Network& network, const TreeShape& shape, SwitchIndex start,
                          std::vector<bool>& is_placed, std::vector<SwitchIndex>& order) {
  is_placed[start] = true;
  order.push_back(start);
  for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
    const SwitchIndex at = order[next];
    for (const ChannelId in : network.into(at)) {
      const SwitchIndex parent = network[in].from;
      if (is_placed[parent] || shape.levels[parent] <= shape.levels[at]) continue;
      is_placed[parent] = true;
      order.push_back(parent);
    }
  }
}

SwitchIndex leaf_with_most_ancestors(const Network& network, const TreeShape& shape) {
  SwitchIndex best = 0;
  std::size_t most = 0;
  // The leaves of a pod have the same neighbours, and so the same ancestors.
  std::map<std::vector<SwitchIndex>, std::size_t> counts;
  for (const SwitchIndex at : network.switches()) {
    if (shape.levels[at] != 0) continue;
    std::vector<SwitchIndex> neighbours;
    for (const ChannelId in : network.into(at)) neighbours.push_back(network[in].from);
    std::size_t& count = counts[neighbours];
    if (count == 0) {
      std::vector<bool> is_placed(network.switch_count());
      std::vector<SwitchIndex> ancestors;
      place_with_ancestors(network, shape, at, is_placed, ancestors);
      count = ancestors.size();
    }
    if (count >= most) {
      most = count;
      best = at;
    }
  }
  return best;
}

}  // namespace

std::optional<TreeShape> recognise_tree(const Network& network) {
  const std::vector<SwitchIndex> leaves = main_leaves(network);
  if (leaves.size() < 2) return std::nullopt;
  TreeShape shape{distances_from(network, leaves).hops};

  const std::vector<SwitchIndex> sample = sample_of(leaves);
  std::vector<bool> is_needed(network.switch_count());
  std::size_t pairs = 0;
  for (const SwitchIndex leaf : sample) pairs += mark_tree_paths(network, shape.levels, leaf, is_needed);
  if (static_cast<double>(pairs) <
      kTreeLikeShare * static_cast<double>(sample.size() * (leaves.size() - 1))) {
    return std::nullopt;
  }
  for (const SwitchIndex at : network.switches()) {
    if (shape.levels[at] > 0 && !is_needed[at]) shape.levels[at] = TreeShape::kAside;
  }
  shape.height = std::ranges::max(shape.levels) + 1;
  return shape;
}

TreeShape tree_under(const Network& network, std::span<const SwitchIndex> roots) {
  TreeShape shape{distances_from(network, roots).hops};
  const std::vector<SwitchIndex> leaves = main_leaves(network);
  for (const SwitchIndex leaf : leaves) shape.height = std::max(shape.height, shape.levels[leaf] + 1);
  for (int& level : shape.levels) level = std::max(TreeShape::kAside, shape.height - 1 - level);
  return shape;
}

std::vector<SwitchIndex> hang_from_a_leaf(const Network& network, const TreeShape& shape, SwitchIndex root) {
  std::vector<SwitchIndex> order;
  std::vector<bool> is_placed(network.switch_count());
  // The highest level first, so that a leaf goes above a spine only if nothing else leads to that spine.
  std::priority_queue<std::pair<int, SwitchIndex>> frontier;
  frontier.emplace(0, root == kNoSwitch ? leaf_with_most_ancestors(network, shape) : root);
  while (!frontier.empty()) {
    const SwitchIndex start = frontier.top().second;
    frontier.pop();
    if (is_placed[start]) continue;
    const std::size_t first = order.size();
    place_with_ancestors(network, shape, start, is_placed, order);
    for (const SwitchIndex at : std::span(order).subspan(first)) {
      for (const ChannelId in : network.into(at)) {
        const SwitchIndex next = network[in].from;
        if (!is_placed[next] && shape.levels[next] != TreeShape::kAside)
          frontier.emplace(shape.levels[next], next);
      }
    }
  }
  for (const SwitchIndex at : distances_from(network, order).nearest_first) {
    if (!is_placed[at]) order.push_back(at);
  }
  return order;
}

std::vector<SwitchIndex> connected_order(const Network& network, std::span<const SwitchIndex> wanted) {
  std::vector<std::size_t> places(network.switch_count(), wanted.size());
  for (std::size_t place = 0; place < wanted.size(); ++place) places[wanted[place]] = place;

  using Entry = std::pair<std::size_t, SwitchIndex>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> frontier;
  std::vector<bool> is_seen(network.switch_count());
  const auto see = [&](SwitchIndex at) {
    if (!is_seen[at]) frontier.emplace(places[at], at);
    is_seen[at] = true;
  };
  std::vector<SwitchIndex> order;
  for (see(wanted.empty() ? 0 : wanted.front()); !frontier.empty();) {
    order.push_back(frontier.top().second);
    frontier.pop();
    for (const ChannelId in : network.into(order.back())) see(network[in].from);
  }
  return order;
}

}  // namespace ibsmd::routing
