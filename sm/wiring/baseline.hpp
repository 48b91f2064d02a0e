#pragma once

#include "sm/wiring/wiring.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::sm {

// The cables that have been seen working. One between switches keeps its ports until a new baseline is
// accepted, so a wrong cable in its place is never learned. Hosts come, go and move.
struct Baseline {
  void learn(const Subnet& subnet, WallTime now);
  // The later acceptance wins. Between equals, what either knows is kept.
  void take_in(Baseline masters);
  std::optional<WallTime> gone_since(Place end) const;

  Wiring wiring;
  WallTime accepted_at;
  std::map<Place, Rate> accepted_rates;  // of links that are slower than their like
  std::map<Place, WallTime> gone;        // by both ends
};

}  // namespace ibsmd::sm
