#pragma once

#include <optional>
#include <string>

#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::routing {

Turns no_turns(const Graph& graph);

// A cycle of ports that each wait for the next, as "leaf1 port 3 -> spine2 port 1 -> ...".
std::optional<std::string> find_credit_loop(const Graph& graph, const Turns& turns);

// The verdict on routes that arrive, use one VL, and make these turns.
Verdict judge_turns(const Graph& graph, Turns turns);

std::string name_of(const Switch& each);

}  // namespace ibsmd::routing
