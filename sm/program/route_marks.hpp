#pragma once

#include <set>

#include "sm/routing/routes.hpp"

namespace ibsmd::sm {

// Checksums of a sample of the tables, by which a later master tells ibsmd's routes from another SM's.
using RouteMarks = std::set<std::uint32_t>;

RouteMarks marks_of(const routing::Routes& routes);
// Whether most of `marks` are found in these tables. A master may have died in the middle of a repair.
bool bear(const routing::Graph& graph, const std::vector<routing::SharedTable>& tables,
          const RouteMarks& marks);

}  // namespace ibsmd::sm
