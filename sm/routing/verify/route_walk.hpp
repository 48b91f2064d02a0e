#pragma once

#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::routing {

// The thorough proof, which follows each route to its end and so can say what is wrong.
// Every switch must have a whole table.
Verdict walk_routes(const Routes& routes, const Scope& scope, const std::stop_token& stop);

}  // namespace ibsmd::routing
