#pragma once

#include <optional>
#include <string>

#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::routing {

// A cycle of ports that each wait for the next, as "leaf1 port 3 -> spine2 port 1 -> ...".
std::optional<std::string> find_credit_loop(const Graph& graph, const Turns& turns);

std::string name_of(const Switch& each);

}  // namespace ibsmd::routing
