#pragma once

#include <span>
#include <vector>

#include "sm/routing/network.hpp"

namespace ibsmd::routing {

// For each switch, the channel by which it forwards to one destination; kNoChannel at the destination's home.
using Tree = std::vector<ChannelId>;

// A rank for each channel. Routes that only ever climb in rank cannot form a credit loop.
class ChannelOrder {
 public:
  using Rank = std::uint32_t;
  static constexpr Rank kDelivery = std::numeric_limits<Rank>::max();

  // Forbids nothing, and so promises nothing.
  static ChannelOrder unrestricted(const Network& network);
  // Up*/down*: no route climbs again once it has descended. It connects every pair if each switch but
  // the first has a neighbour before it.
  static ChannelOrder up_down(const Network& network, std::span<const SwitchIndex> highest_first);
  static ChannelOrder of(std::vector<ChannelId> lowest_first);

  // The same order in a network that has lost channels; `new_ids` holds kNoChannel for those.
  ChannelOrder renumbered(std::span<const ChannelId> new_ids) const;
  bool is_unrestricted() const { return lowest_first_.size() != ranks_.size(); }

  std::span<const ChannelId> lowest_first() const { return lowest_first_; }
  std::span<const Rank> ranks() const { return ranks_; }
  Rank rank(ChannelId id) const { return id == kNoChannel ? kDelivery : ranks_[id]; }
  bool allows(ChannelId in, ChannelId out) const { return ranks_[in] <= rank(out); }

  // The tree in which each switch takes the highest channel that leads home. It holds every switch that
  // has a legal path at all, and a switch that moves onto it invalidates no route through that switch.
  Tree escape_tree(const Network& network, SwitchIndex home) const;

 private:
  std::vector<Rank> ranks_;
  std::vector<ChannelId> lowest_first_;
};

}  // namespace ibsmd::routing
