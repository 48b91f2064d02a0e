#pragma once

#include "sm/routing/routes.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// What the last master had published, as a standby has mirrored it or a restart finds it on disk. It may be
// out of date. It has no M_Keys, no local port and no directed routes, and its routes have no proof.
struct FormerView {
  Subnet subnet;
  std::shared_ptr<const routing::Routes> routes;
  Lid master;
};

}  // namespace ibsmd::sm
