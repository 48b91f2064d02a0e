#include "sm/routing/routes.hpp"

#include <cstring>

namespace ibsmd::routing {

std::vector<std::uint32_t> changed_blocks(const Table& current, const Table& wanted) {
  std::vector<std::uint32_t> blocks;
  if (&current == &wanted) return blocks;
  for (std::size_t first = 0; first < wanted.size(); first += kLidsPerBlock) {
    if (first >= current.size() || std::memcmp(&current[first], &wanted[first], kLidsPerBlock) != 0) {
      blocks.push_back(static_cast<std::uint32_t>(first / kLidsPerBlock));
    }
  }
  return blocks;
}

Sl Routes::service_level(SwitchIndex from, SwitchIndex to) const {
  return levels.empty() ? Sl() : levels[from * tables.size() + to];
}

}  // namespace ibsmd::routing
