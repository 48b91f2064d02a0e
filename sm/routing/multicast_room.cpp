#include "sm/routing/multicast_room.hpp"

#include <algorithm>

#include "sm/routing/tree_shape.hpp"

namespace ibsmd::routing {
namespace {

constexpr SwitchIndex kMostRootsTried = 8;
constexpr std::size_t kMostStepsPerRoot = 100'000'000;

std::vector<SwitchIndex> roots_to_try(const Network& network) {
  const SwitchIndex count = std::min(network.switch_count(), kMostRootsTried);
  std::vector<SwitchIndex> roots(count);
  for (SwitchIndex at = 0; at < count; ++at) roots[at] = at * network.switch_count() / count;
  return roots;
}

bool try_add_all(TurnSet& allowed, std::span<const Turn> turns) {
  for (std::size_t added = 0; added < turns.size(); ++added) {
    if (allowed.work() < kMostStepsPerRoot && allowed.try_add(turns[added])) continue;
    while (added > 0) allowed.take_back(turns[--added]);
    return false;
  }
  return true;
}

}  // namespace

MulticastRoom MulticastRoom::anywhere(const Network& network) {
  MulticastRoom room{ChannelOrder::unrestricted(network), SpanningTree(network, 0)};
  room.backbone.grow(within(room.order));
  return room;
}

std::optional<SpanningTree> find_backbone(const Network& network, const ChannelOrder& order) {
  for (const SwitchIndex root : roots_to_try(network)) {
    SpanningTree tree(network, root);
    tree.grow(within(order));
    if (tree.is_whole()) return tree;
  }
  return std::nullopt;
}

std::optional<MulticastRoom> multicast_room_within(const Network& network, const Turns& turns,
                                                   const ChannelOrder& order) {
  if (order.is_unrestricted() || !allows_all(network, order, turns)) return std::nullopt;
  std::optional<SpanningTree> backbone = find_backbone(network, order);
  return backbone ? std::optional(MulticastRoom{order, std::move(*backbone)}) : std::nullopt;
}

std::optional<MulticastRoom> find_multicast_room(const Network& network, const Turns& turns,
                                                 const ChannelOrder& preferred) {
  if (preferred.is_unrestricted()) {
    const std::optional<TreeShape> tree = recognise_tree(network);
    const std::vector<SwitchIndex> highest_first =
        tree ? hang_from_a_leaf(network, *tree, kNoSwitch) : distances_from(network, 0).nearest_first;
    return find_multicast_room(network, turns, ChannelOrder::up_down(network, highest_first));
  }
  const ChannelOrder order = sort_channels(network, turns, preferred);
  if (auto backbone = find_backbone(network, order)) return MulticastRoom{order, std::move(*backbone)};

  // An order forbids more than it must, so here each branch is tried against the turns themselves.
  TurnSet unicast(order);
  for_each_turn(network, turns, [&](Turn turn) { unicast.try_add(turn); });
  for (const SwitchIndex root : roots_to_try(network)) {
    TurnSet allowed = unicast;
    SpanningTree backbone(network, root);
    backbone.grow(
        [&](const SpanningTree& tree, ChannelId id) { return try_add_all(allowed, tree.turns_with(id)); });
    if (backbone.is_whole()) return MulticastRoom{allowed.order(), std::move(backbone)};
  }
  return std::nullopt;
}

Turns with_backbone(const Network& network, Turns turns, const SpanningTree& backbone) {
  for (const Turn turn : backbone.turns()) add_turn(network, turn, turns);
  return turns;
}

}  // namespace ibsmd::routing
