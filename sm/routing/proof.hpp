#pragma once

#include "sm/routing/repair/repair_state.hpp"
#include "sm/routing/router.hpp"

namespace ibsmd::routing {

// Completes `routes` and `state` from the plan, if the verifier accepts the tables together with a multicast
// tree. Whatever an engine, a repair or a rebalancing makes passes through here.
// `routes` has its graph and tables, and `state` its network. Only what differs from `base`, if any, is read.
Outcome prove(const Job& job, Plan plan, Routes routes, RepairState state, const Routes* base);

}  // namespace ibsmd::routing
