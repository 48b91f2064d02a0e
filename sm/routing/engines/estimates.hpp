// How well routes are balanced.
#pragma once

#include "sm/routing/engines/lft_builder.hpp"

namespace ibsmd::routing {

// Whom each host sends to.
enum class Pattern : std::uint8_t {
  kRandom,
  kShift,  // the host some places on, in cabling order, as in a ring of GPUs
};

// The mean share of a cable's bandwidth that a flow gets when each host sends to one other.
double estimate_share(const Network& network, const LftBuilder& lfts, Pattern pattern = Pattern::kRandom);

}  // namespace ibsmd::routing
