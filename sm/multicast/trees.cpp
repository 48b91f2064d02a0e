#include "sm/multicast/trees.hpp"

#include <algorithm>

#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::sm::multicast {
namespace {

using routing::ChannelId;
using routing::Network;
using routing::SpanningTree;
using routing::SwitchIndex;

// The largest piece of the last tree that still hangs together and has a member.
SpanningTree remnant_of(const Forwarding& before, const routing::Routes& routes,
                        std::span<const SwitchIndex> leaves, Keep keep) {
  const Network& network = *routes.repair_state->network;
  const auto forwards = [&](ChannelId id) {
    const auto ports = before.find(routes.graph->switches[network[id].from].guid);
    return ports != before.end() && routing::contains(ports->second, network[id].port);
  };
  const SpanningTree::Rule is_legal = within(routes.repair_state->multicast.order);
  const SpanningTree::Rule stays = [&](const SpanningTree& tree, ChannelId id) {
    return forwards(id) && forwards(network[id].reverse) && (keep == Keep::kAll || is_legal(tree, id));
  };

  SpanningTree largest(network, leaves.front());
  std::vector<bool> is_met(network.switch_count());
  for (const SwitchIndex leaf : leaves) {
    if (is_met[leaf] || !before.contains(routes.graph->switches[leaf].guid)) continue;
    SpanningTree piece(network, leaf);
    piece.reach(leaves, stays, 0);
    for (const SwitchIndex at : piece.switches()) is_met[at] = true;
    if (piece.switches().size() > largest.switches().size()) largest = std::move(piece);
  }
  return largest;
}

// Only the cables that have members on both sides are kept.
void add_branches(const SpanningTree& tree, const routing::Routes& routes,
                  std::span<const SwitchIndex> leaves, Forwarding& forwarding) {
  const Network& network = *routes.repair_state->network;
  std::vector<std::size_t> leaves_below(network.switch_count());
  for (const SwitchIndex leaf : leaves) leaves_below[leaf] = 1;
  for (std::size_t place = tree.switches().size(); --place > 0;) {
    const routing::Channel& up = network[tree.uplink(tree.switches()[place])];
    leaves_below[up.to] += leaves_below[up.from];
    if (leaves_below[up.from] == 0 || leaves_below[up.from] == leaves.size()) continue;
    routing::insert(forwarding[routes.graph->switches[up.from].guid], up.port);
    routing::insert(forwarding[routes.graph->switches[up.to].guid], network[up.reverse].port);
  }
}

}  // namespace

Forwarding grow_tree(const routing::Routes& routes, Lid mlid, const std::vector<Attachment>& members,
                     const Forwarding& before, Keep keep) {
  Forwarding forwarding;
  std::vector<SwitchIndex> leaves;
  for (const Attachment& member : members) {
    leaves.push_back(member.at);
    routing::PortSet& ports = forwarding[routes.graph->switches[member.at].guid];
    if (member.receives) routing::insert(ports, member.port);
  }
  std::ranges::sort(leaves);
  leaves.erase(std::ranges::unique(leaves).begin(), leaves.end());
  if (leaves.size() < 2) return forwarding;

  // Groups take the spines in turn. Outside up*/down*, a tree can grow into a corner.
  const routing::MulticastRoom& room = routes.repair_state->multicast;
  SpanningTree tree = remnant_of(before, routes, leaves, keep);
  const bool has_all = tree.reach(leaves, within(room.order), mlid.value - kFirstMulticastLid.value);
  add_branches(has_all ? tree : room.backbone, routes, leaves, forwarding);
  return forwarding;
}

}  // namespace ibsmd::sm::multicast
