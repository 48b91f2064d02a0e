#pragma once

#include <vector>

#include "sm/routing/engines/channel_order.hpp"

namespace ibsmd::routing {

// Going on from one channel to the next.
struct Turn {
  ChannelId in;
  ChannelId out;

  friend auto operator<=>(const Turn&, const Turn&) = default;
};

// Numbers the turns of a network densely.
class TurnIndex {
 public:
  explicit TurnIndex(const Network& network);

  std::size_t size() const { return first_.back(); }
  std::size_t operator()(Turn turn) const { return first_[turn.in] + place_[turn.out]; }

 private:
  std::vector<std::size_t> first_;  // by incoming channel
  std::vector<ChannelId> place_;    // by outgoing channel: its place among those of its switch
};

// A set of turns that refuses any that would close a cycle. It keeps the channels in a topological order,
// and searches only between the two ends of a turn that runs against it (Marchetti-Spaccamela et al., 1996).
class TurnSet {
 public:
  explicit TurnSet(const Network& network);
  // Adding a turn that `start` allows then takes no search.
  explicit TurnSet(const ChannelOrder& start);

  // The turn must not be a member yet.
  bool try_add(Turn turn);
  // Undoes the latest addition that starts on this turn's channel.
  void take_back(Turn turn) { successors_[turn.in].pop_back(); }

  // An order that allows every member.
  ChannelOrder order() const { return ChannelOrder::of(lowest_first_); }
  // The steps that its searches have taken so far.
  std::size_t work() const { return work_; }

 private:
  bool reaches(ChannelId from, ChannelId goal);

  std::vector<std::vector<ChannelId>> successors_;
  std::vector<ChannelId> lowest_first_;
  std::vector<ChannelOrder::Rank> ranks_;
  std::uint32_t search_ = 0;
  std::vector<std::uint32_t> seen_in_;  // by channel: the last search that met it
  std::vector<ChannelId> pending_;
  std::size_t work_ = 0;
};

}  // namespace ibsmd::routing
