#pragma once

#include "sm/routing/change.hpp"
#include "sm/routing/memory.hpp"

namespace ibsmd::routing {

struct Repair {
  Plan plan;
  std::int32_t uncounted_hosts = 0;  // see Memory
};

// Carries `base` over to a fabric that has gained no switch or cable, moving only the routes that must move.
// Nothing if stopped, or if the old strategy cannot be bent to fit.
std::optional<Repair> repair(const Job& job, const Routes& base, const Change& change);

}  // namespace ibsmd::routing
