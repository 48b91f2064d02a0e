#pragma once

#include <optional>
#include <string>

#include "sm/routing/tree_shape.hpp"

namespace ibsmd::routing {

// What kind of fabric this is, for people: "3-level fat tree", "torus or mesh".
std::string describe_topology(const Network& network, const std::optional<TreeShape>& tree);

}  // namespace ibsmd::routing
