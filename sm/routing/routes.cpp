#include "sm/routing/routes.hpp"

namespace ibsmd::routing {

Sl Routes::service_level(SwitchIndex from, SwitchIndex to) const {
  return levels.empty() ? Sl() : levels[from * tables.size() + to];
}

}  // namespace ibsmd::routing
