#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "sm/routing/graph.hpp"

namespace ibsmd::routing {

// The switches that wait in a search: the cheapest comes first, and of equals the lowest. It is a tournament
// tree, which unlike a heap has no branches to mispredict and no outdated entries.
class OfferQueue {
 public:
  explicit OfferQueue(std::size_t switches) : winners_(2 * switches + 2, kNone), first_leaf_(switches + 1) {}

  bool empty() const { return winners_[1] == kNone; }

  // Adds the switch, or lowers its cost.
  void offer(SwitchIndex at, float cost) {
    // Positive floats sort as their bits do.
    const Entry entry = Entry{std::bit_cast<std::uint32_t>(cost)} << 32 | at;
    for (std::size_t node = first_leaf_ + at; node > 0; node /= 2)
      winners_[node] = std::min(winners_[node], entry);
  }

  SwitchIndex take() {
    const auto at = static_cast<SwitchIndex>(winners_[1]);
    Entry winner = kNone;
    for (std::size_t node = first_leaf_ + at; node > 0; node /= 2) {
      winners_[node] = winner;
      winner = std::min(winner, winners_[node ^ 1]);
    }
    return at;
  }

 private:
  using Entry = std::uint64_t;
  static constexpr Entry kNone = std::numeric_limits<Entry>::max();

  std::vector<Entry> winners_;  // the children of node n are 2n and 2n + 1
  std::size_t first_leaf_;
};

}  // namespace ibsmd::routing
