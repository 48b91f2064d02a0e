#pragma once

#include "sm/routing/engines/engine.hpp"
#include "sm/routing/engines/turn_set.hpp"
#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::routing {

// How a set of routes was made.
struct RepairState {
  Options options;
  std::shared_ptr<const Network> network;
  Strategy strategy;
  std::vector<Loads> loads;
  // The hosts that came or went since the loads were counted, and that they do not reflect as senders.
  std::int32_t uncounted_hosts = 0;
  Scope scope;
  std::shared_ptr<const Turns> turns;  // null on several VLs, and with a credit loop
  // The routes from before the cables that are now missing were lost. Null if none are.
  std::shared_ptr<const Routes> baseline;
  // The number of switches with hosts when the strategy was chosen.
  std::size_t planned_sources = 0;
  // The crowding when these routes, or their ancestors, were last known to be as good as fresh ones.
  double proven_crowding = 0;
};

// Calls visit(turn) for each of the verifier's turns that is between two channels of `network`.
template <class Visit>
void for_each_turn(const Network& network, const Turns& turns, Visit visit) {
  for (const ChannelId in : network.channels()) {
    for_each_port(turns[network[in].from][network[in].port], [&](PortNumber port) {
      if (const ChannelId out = network.out_of(network[in].to, port); out != kNoChannel) visit(Turn{in, out});
    });
  }
}

}  // namespace ibsmd::routing
