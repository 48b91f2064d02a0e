#include "sm/routing/spanning_tree.hpp"

#include <algorithm>

namespace ibsmd::routing {

SpanningTree::SpanningTree(const Network& network, SwitchIndex root)
    : network_(&network), switches_{root}, uplinks_(network.switch_count(), kNoChannel) {}

void SpanningTree::grow(const Rule& rule, std::size_t spread) {
  grow_until([this] { return is_whole(); }, rule, spread);
}

bool SpanningTree::reach(std::span<const SwitchIndex> wanted, const Rule& rule, std::size_t spread) {
  const auto has_all = [&] {
    while (!wanted.empty() && has(wanted.front())) wanted = wanted.subspan(1);
    return wanted.empty();
  };
  grow_until(has_all, rule, spread);
  return has_all();
}

void SpanningTree::grow_until(const std::function<bool()>& is_done, const Rule& rule, std::size_t spread) {
  const Network& network = *network_;
  std::vector<ChannelId> branches;
  for (std::size_t next = 0; next < switches_.size() && !is_done(); ++next) {
    branches.clear();
    for (const ChannelId in : network.into(switches_[next])) {
      if (!has(network[in].from)) branches.push_back(network[in].reverse);
    }
    // By port, so that on a mesh the tree turns as dimension order does.
    std::ranges::sort(branches, {}, [&](ChannelId id) { return network[id].port; });
    for (std::size_t turn = 0; turn < branches.size(); ++turn) {
      const ChannelId branch = branches[(turn + spread) % branches.size()];
      if (has(network[branch].to) || !rule(*this, branch)) continue;
      uplinks_[network[branch].to] = network[branch].reverse;
      switches_.push_back(network[branch].to);
    }
  }
}

std::vector<Turn> SpanningTree::turns_with(ChannelId branch) const {
  const Network& network = *network_;
  const SwitchIndex at = network[branch].from;
  std::vector<Turn> turns;
  turns.reserve(2 * network.into(at).size());
  for (const ChannelId in : network.into(at)) {
    const ChannelId out = network[in].reverse;
    if (out == branch || (uplinks_[at] != out && uplinks_[network[in].from] != in)) continue;
    turns.push_back({in, branch});
    turns.push_back({network[branch].reverse, out});
  }
  return turns;
}

std::vector<Turn> SpanningTree::turns() const {
  std::vector<Turn> turns;
  for (const SwitchIndex at : switches().subspan(1)) {
    for (const Turn turn : turns_with((*network_)[uplinks_[at]].reverse)) {
      // A turn between two branches is met from both.
      if (turn.in == uplinks_[at] || uplinks_[(*network_)[turn.in].to] == (*network_)[turn.in].reverse)
        turns.push_back(turn);
    }
  }
  return turns;
}

SpanningTree::Rule within(const ChannelOrder& order) {
  return [&order](const SpanningTree& tree, ChannelId branch) {
    return std::ranges::all_of(tree.turns_with(branch),
                               [&](Turn turn) { return order.allows(turn.in, turn.out); });
  };
}

std::vector<Turn> turns_kept_for_multicast(const Network& network) {
  SpanningTree tree(network, 0);
  tree.grow([](const SpanningTree&, ChannelId) { return true; });
  std::vector<Turn> turns = tree.turns();
  std::ranges::sort(turns);
  return turns;
}

}  // namespace ibsmd::routing
