#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sm/routing/network.hpp"

namespace ibsmd::routing {

// The levels of a fat tree, counted from its leaves.
struct TreeShape {
  // The level of a switch that no route between the main leaves needs, such as a small service leaf.
  static constexpr int kAside = -1;

  std::vector<int> levels;  // by switch
  int height = 0;           // the number of levels
};

// Tolerates missing cables, uneven leaves, and a few hosts on any switch.
std::optional<TreeShape> recognise_tree(const Network& network);

// The levels under the given top switches.
TreeShape tree_under(const Network& network, std::span<const SwitchIndex> roots);

// An order for up*/down* in which routes between leaves may use every spine. Its highest switch is a
// leaf: traffic from spine to spine must turn somewhere, and it forms no loop if it all turns there.
// With kNoSwitch for `root`, it takes the best connected leaf.
std::vector<SwitchIndex> hang_from_a_leaf(const Network& network, const TreeShape& shape, SwitchIndex root);

// The order nearest to `wanted` in which each switch but the first has a neighbour before it.
// Switches that `wanted` lacks come last.
std::vector<SwitchIndex> connected_order(const Network& network, std::span<const SwitchIndex> wanted);

}  // namespace ibsmd::routing
