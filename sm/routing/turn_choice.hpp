#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "sm/routing/draft.hpp"
#include "sm/routing/turn_set.hpp"

// Two ways to give up the turns that matter least, on a fabric with no structure to go by.
namespace ibsmd::routing {

// How many pairs of hosts take each turn in some routes.
class TurnTraffic {
 public:
  TurnTraffic(const Network& network, const Draft& draft);
  // As if one pair took each of the turns in `used`.
  TurnTraffic(const Network& network, std::span<const Turn> used);

  float operator[](Turn turn) const { return pairs_[index_(turn)]; }

 private:
  TurnIndex index_;
  std::vector<float> pairs_;
};

// An order for up*/down*, built from the bottom: each time, the switch whose turns carry the least, among
// those that the rest can spare (turn prohibition; Starobinski et al., 2003). It connects every pair.
std::vector<SwitchIndex> quietest_last(const Network& network, const TurnTraffic& traffic,
                                       const std::stop_token& stop);

// Allows each turn that closes no cycle, the busiest first (turn addition).
// It may leave a pair unconnected. Nothing if stopped, or if the fabric is too large for it.
std::optional<ChannelOrder> busiest_turns_first(const Network& network, const TurnTraffic& traffic,
                                                const std::stop_token& stop);

}  // namespace ibsmd::routing
