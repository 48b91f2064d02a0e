#include "sm/program/route_marks.hpp"

#include <boost/crc.hpp>

namespace ibsmd::sm {
namespace {

// Of the first block, without the entry for LID 0, which a switch need not keep.
std::uint32_t mark_of(const routing::Switch& node, const routing::Table& table) {
  boost::crc_32_type crc;
  for (std::size_t lid = 1; lid < std::min(table.size(), routing::kLidsPerBlock); ++lid)
    crc.process_byte(table[lid]);
  return crc.checksum() ^ static_cast<std::uint32_t>(node.guid.value);
}

}  // namespace

RouteMarks marks_of(const routing::Routes& routes) {
  constexpr std::size_t kMostMarks = 32;
  const std::size_t count = std::min(routes.tables.size(), kMostMarks);
  RouteMarks marks;
  for (std::size_t turn = 0; turn < count; ++turn) {
    const std::size_t at = turn * routes.tables.size() / count;
    marks.insert(mark_of(routes.graph->switches[at], *routes.tables[at]));
  }
  return marks;
}

bool bear(const routing::Graph& graph, const std::vector<routing::SharedTable>& tables,
          const RouteMarks& marks) {
  RouteMarks missing = marks;
  for (std::size_t at = 0; at < tables.size(); ++at) missing.erase(mark_of(graph.switches[at], *tables[at]));
  return 2 * missing.size() < marks.size();
}

}  // namespace ibsmd::sm
