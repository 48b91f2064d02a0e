#pragma once

#include <optional>
#include <vector>

#include "sm/routing/repair/change.hpp"
#include "sm/routing/tree_shape.hpp"

namespace ibsmd::routing {

// What a fat tree has gained at its edge. No traffic between other leaves could use it, so only the routes
// from and to `leaves` have anything to win.
struct Growth {
  TreeShape shape;
  std::vector<SwitchIndex> leaves;  // those that are new, or have a cable that is new or faster
};

// Nothing if the fabric is no fat tree, or has gained anything higher up.
std::optional<Growth> find_growth(const Network& network, const Change& change);

}  // namespace ibsmd::routing
