#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "sm/routing/engines/engine.hpp"
#include "sm/routing/engines/turn_set.hpp"

// Two ways to give up the turns that matter least, on a fabric with no structure to go by.
namespace ibsmd::routing {

// An order for up*/down*, built from the bottom: each time, the switch whose turns carry the least, among
// those that the rest can spare (turn prohibition; Starobinski et al., 2003). It connects every pair.
std::vector<SwitchIndex> quietest_last(const Job& job);

// Allows each turn unless it closes a cycle (turn addition): those in `first`, and then the others, starting
// with the busiest under dimension order. That may leave a pair unconnected. Nothing if stopped, or if the
// fabric is too large for it.
std::optional<Strategy> add_turns(const Job& job, std::vector<Turn> first);

}  // namespace ibsmd::routing
