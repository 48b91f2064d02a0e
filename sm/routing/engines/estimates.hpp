// How well routes are balanced.
#pragma once

#include <stop_token>

#include "sm/routing/engines/lft_builder.hpp"

namespace ibsmd::routing {

// Whom each host sends to.
enum class Pattern : std::uint8_t {
  kRandom,
  kShift,  // the host some places on, in cabling order, as in a ring of GPUs
};

// The mean share of a cable's bandwidth that a flow gets when each host sends to one other.
// Too low if stopped.
double estimate_share(const Network& network, const LftBuilder& lfts, Pattern pattern = Pattern::kRandom,
                      const std::stop_token& stop = {});

}  // namespace ibsmd::routing
