#include "tests/simulation/chaos/route_check.hpp"

#include <set>

#include "tests/simulation/chaos/violation.hpp"

namespace ibsmd::chaos {
namespace {

using Channel = std::tuple<routing::SwitchIndex, PortNumber, Sl>;
// For each channel, those that a packet in it may be waiting for.
using Waits = std::map<Channel, std::set<Channel>>;

void follow(const routing::Routes& routes, routing::SwitchIndex from, const routing::Endpoint& to, Lid lid,
            Waits& waits) {
  const std::vector<routing::Switch>& switches = routes.graph->switches;
  const Sl level = routes.service_level(from, to.leaf);
  std::optional<Channel> last;
  routing::SwitchIndex at = from;
  for (std::size_t hops = 0; hops < switches.size(); ++hops) {
    const PortNumber out = routes.tables.at(at)->at(lid.value);
    if (at == to.leaf && out == to.leaf_port) return;
    if (out >= switches[at].trunks.size() || switches[at].trunks[out].peer == routing::kNoSwitch) break;
    if (last) waits[*last].emplace(at, out, level);
    last.emplace(at, out, level);
    at = switches[at].trunks[out].peer;
  }
  throw Violation(fmt::format("planned routes do not lead from {} to LID {}", switches[from].name, lid));
}

}  // namespace

void check_routes(const routing::Routes& routes) {
  Waits waits;
  std::set<routing::SwitchIndex> leaves;
  for (const routing::Endpoint& host : routes.graph->endpoints) leaves.insert(host.leaf);
  for (const routing::Endpoint& host : routes.graph->endpoints) {
    for (std::size_t offset = 0; offset < std::size_t{1} << host.lmc; ++offset) {
      for (const routing::SwitchIndex leaf : leaves) follow(routes, leaf, host, host.lid + offset, waits);
    }
  }
  const auto can_drain = [&](const auto& entry) {
    return std::ranges::none_of(entry.second, [&](const Channel& next) { return waits.contains(next); });
  };
  while (std::erase_if(waits, can_drain) != 0) continue;
  require(waits.empty(), "the planned routes of {} have a credit loop", routes.engine);
}

}  // namespace ibsmd::chaos
