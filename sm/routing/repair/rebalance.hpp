// Repairs are greedy, so after many the routes can be worse than fresh ones. This finds the way back.
#pragma once

#include <optional>

#include "sm/routing/router.hpp"

namespace ibsmd::routing {

struct Balance {
  double random_share = 0;
  double shift_share = 0;
  double busiest_link = 0;  // in pairs of hosts, weighted by the cable's slowness
};

struct Improvement {
  std::shared_ptr<const Routes> routes;
  Balance before;
  Balance after;
};

// Fresh routes for the same fabric, if they are clearly better in any respect. Routes on several VLs are left
// alone, because running connections would keep their old SLs.
std::optional<Improvement> find_improvement(const Routes& routes, const std::stop_token& stop);

// Routes that take some LIDs from `goal` and the others from `routes`, so that about `blocks` table blocks
// change. They are verified, and can be repaired, like any others. The last step is `goal` itself.
std::shared_ptr<const Routes> step_towards(const Routes& routes, const std::shared_ptr<const Routes>& goal,
                                           std::size_t blocks, const std::stop_token& stop);

}  // namespace ibsmd::routing
