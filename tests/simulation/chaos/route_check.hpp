#pragma once

#include "sm/routing/routes.hpp"

namespace ibsmd::chaos {

// Throws a Violation unless every host reaches every other, with no credit loop on any VL.
// It shares no code with the daemon's own verifier.
void check_routes(const routing::Routes& routes);

}  // namespace ibsmd::chaos
