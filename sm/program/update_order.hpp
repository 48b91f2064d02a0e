#pragma once

#include <stop_token>

#include "sm/routing/routes.hpp"

namespace ibsmd::sm {

struct BlockWrite {
  routing::SwitchIndex at = 0;
  std::uint32_t block = 0;
  std::uint64_t held_back = 0;  // a bit for each entry that keeps its old value until a later round
};

// The writes of a round may land in any order; each round must be acknowledged before the next begins.
using UpdateOrder = std::vector<std::vector<BlockWrite>>;

// The blocks in which `wanted` differs from `current`, which may be shorter.
std::vector<std::uint32_t> changed_blocks(const routing::Table& current, const routing::Table& wanted);

// Orders the change from `current` tables to `wanted` so that no forwarding loop forms on the way: an
// entry changes only when the rest of its new route is in place. A block whose entries cannot all wait
// for each other is written more than once.
UpdateOrder order_update(const std::vector<routing::SharedTable>& current, const routing::Routes& wanted,
                         const std::stop_token& stop);

}  // namespace ibsmd::sm
