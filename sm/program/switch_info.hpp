#pragma once

#include <vector>

#include "sm/context.hpp"

namespace ibsmd::sm {

// It fails unless the switch keeps each top that changes. The life time is recorded as the switch has it.
vendor::Task<vendor::SmpVerdict> set_switch_info(Context& context, NodeIndex node, wire::SwitchInfo wanted);

// Raising a table's top brings whatever lies above it into force until that has been cleared. No two switches
// of a wave are cabled together, so wave by wave those entries cannot join into a loop.
std::vector<std::vector<NodeIndex>> waves_for_raising_tops(const Subnet& subnet,
                                                           std::vector<NodeIndex> switches);

}  // namespace ibsmd::sm
