#include "sm/routing/stale_entries.hpp"

#include "sm/routing/engines/lft_builder.hpp"
#include "sm/routing/verify/exits.hpp"

namespace ibsmd::routing {

void confine_stale_entries(const Network& network, const ChannelOrder& order, Routes& routes, Turns& turns) {
  std::vector<bool> is_held(routes.graph->top_lid.value + 1);
  for (const Destination& each : network.destinations()) is_held[each.lid.value] = true;
  std::vector<Lid> stale;
  for (std::size_t lid = 1; lid < is_held.size(); ++lid) {
    if (!is_held[lid]) stale.push_back(lid_at(lid));
  }

  LftBuilder lfts(*routes.graph, routes.tables);
  for (const SwitchIndex at : network.switches()) {
    for (const Lid lid : stale) {
      const PortNumber port = lfts.port(at, lid);
      if (port == kNoRoute) continue;
      const ChannelId in = network.out_of(at, port);
      if (in == kNoChannel) {
        // The network lacks the cables that are drained.
        if (trunk_at(routes.graph->switches[at], port).peer != kNoSwitch) lfts.set(at, lid, kNoRoute);
        continue;
      }
      const ChannelId out = network.out_of(network[in].to, lfts.port(network[in].to, lid));
      if (!order.allows(in, out)) {
        lfts.set(at, lid, kNoRoute);
      } else if (out != kNoChannel) {
        add_turn(network, {in, out}, turns);
      }
    }
  }
  routes.tables = lfts.tables();
}

}  // namespace ibsmd::routing
