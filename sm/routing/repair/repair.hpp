#pragma once

#include "sm/routing/repair/change.hpp"
#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::routing {

struct Repair {
  Plan plan;
  std::int32_t uncounted_hosts = 0;  // see Memory
};

// Carries `base` over to a changed fabric, moving only the routes that must move. Nothing if stopped, if the
// old strategy cannot be bent to fit, or if the fabric has gained more than a Growth.
std::optional<Repair> repair(const Job& job, const Routes& base, const Change& change);

}  // namespace ibsmd::routing
