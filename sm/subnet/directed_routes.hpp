#pragma once

#include <set>

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// Gives every switch its shortest directed route from the local port, keeping clear of `doubtful`
// switches where there is another way. Returns the switches that no route reaches.
std::vector<NodeIndex> find_directed_routes(Subnet& subnet, const std::set<NodeIndex>& doubtful);

}  // namespace ibsmd::sm
