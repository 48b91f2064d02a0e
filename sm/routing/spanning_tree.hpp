#pragma once

#include <functional>

#include "sm/routing/engines/turn_set.hpp"

namespace ibsmd::routing {

// A tree of switches, as multicast needs one. Packets cross its cables both ways, and at each switch turn
// from any of them to any other.
class SpanningTree {
 public:
  // Whether the tree may gain a channel, which leads from a switch on it to one that is not.
  using Rule = std::function<bool(const SpanningTree&, ChannelId)>;

  SpanningTree() = default;
  SpanningTree(const Network& network, SwitchIndex root);

  // The root first, and each switch after its parent.
  std::span<const SwitchIndex> switches() const { return switches_; }
  bool has(SwitchIndex at) const { return uplinks_[at] != kNoChannel || at == switches_.front(); }
  bool is_whole() const { return switches_.size() == uplinks_.size(); }
  // The channel towards the root.
  ChannelId uplink(SwitchIndex at) const { return uplinks_[at]; }

  // Adds what `rule` allows, nearest first. `spread` chooses among equals.
  void grow(const Rule& rule, std::size_t spread = 0);
  // The same, but only until `wanted` are on the tree. False if some are not.
  bool reach(std::span<const SwitchIndex> wanted, const Rule& rule, std::size_t spread);

  // Those that a new branch would add.
  std::vector<Turn> turns_with(ChannelId branch) const;
  std::vector<Turn> turns() const;

 private:
  void grow_until(const std::function<bool()>& is_done, const Rule& rule, std::size_t spread);

  const Network* network_ = nullptr;
  std::vector<SwitchIndex> switches_;
  Tree uplinks_;
};

// The rule that keeps a tree's turns within `order`.
SpanningTree::Rule within(const ChannelOrder& order);

// The turns that an engine keeps free, so that multicast has a tree beside its routes. In order.
std::vector<Turn> turns_kept_for_multicast(const Network& network);

}  // namespace ibsmd::routing
