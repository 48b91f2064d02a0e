#pragma once

#include "sm/routing/engines/engine.hpp"
#include "sm/routing/multicast_room.hpp"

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
  std::shared_ptr<const Turns> turns;  // of VL 0; null with a credit loop
  MulticastRoom multicast;
  // The routes from before the cables that are now missing were lost. Null if none are.
  std::shared_ptr<const Routes> baseline;
  // The number of switches with hosts when the strategy was chosen.
  std::size_t planned_sources = 0;
  bool is_fresh = false;  // an engine has made these very routes
};

}  // namespace ibsmd::routing
