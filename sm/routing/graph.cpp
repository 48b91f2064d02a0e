#include "sm/routing/graph.hpp"

#include <algorithm>

namespace ibsmd::routing {

bool has_avoided_trunk(const Graph& graph) {
  return std::ranges::any_of(
      graph.switches, [](const Switch& each) { return std::ranges::any_of(each.trunks, &Trunk::avoided); });
}

SwitchIndex find_switch(const Graph& graph, Guid guid) {
  const auto found = std::ranges::lower_bound(graph.switches, guid, {}, &Switch::guid);
  if (found == graph.switches.end() || found->guid != guid) return kNoSwitch;
  return static_cast<SwitchIndex>(found - graph.switches.begin());
}

std::vector<SwitchIndex> match_switches(const Graph& from, const Graph& to) {
  std::vector<SwitchIndex> matches;
  matches.reserve(from.switches.size());
  for (const Switch& each : from.switches) matches.push_back(find_switch(to, each.guid));
  return matches;
}

}  // namespace ibsmd::routing
