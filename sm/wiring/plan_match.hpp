#pragma once

#include "sm/wiring/wiring.hpp"

namespace ibsmd::sm {

// Finds the nodes that a plan means: by name, else by GUID, and a switch that has no name of its own by its
// neighbours. Throws cabling::PlanError, as "SOURCE:LINE: cause", if the plan gives a port two cables.
Wiring match_plan(const cabling::Plan& plan, std::string_view source, const Subnet& subnet);

}  // namespace ibsmd::sm
