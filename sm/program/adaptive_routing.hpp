#pragma once

#include <map>
#include <vector>

#include "sm/context.hpp"

namespace ibsmd::sm {

// While it is on, a switch need not forward as its LFT says.
enum class AdaptiveRouting : std::uint8_t { kOff, kMayBeOn, kOn };

struct AdaptiveSwitch {
  NodeIndex node;
  AdaptiveRouting state = AdaptiveRouting::kOff;
  std::size_t blocks_to_write = 0;  // of its LFT, that have been read but not yet written
};

// Those of `switches` on which it is not off. It sends only Gets, and none to a switch that is not built on
// NVIDIA's silicon.
vendor::Task<std::map<NodeIndex, AdaptiveRouting>> detect_adaptive_routing(Context& context,
                                                                           std::vector<NodeIndex> switches);

}  // namespace ibsmd::sm
