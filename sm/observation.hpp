#pragma once

#include "sm/listener.hpp"
#include "sm/program/routing_graph.hpp"
#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::sm {

// What can be said of a subnet that another SM has set up, or that none has.

// Gives each endport the LID that it holds, and notes as problems the ports that no SM has brought up.
void take_ports_as_found(Context& context);

struct ObservedRoutes {
  std::shared_ptr<const routing::Routes> routes;  // as the switches hold them, sound or not
  routing::Verdict verdict;
};

// Judges them beside the reactor, and notes a fault as a problem. `tables` are by SwitchIndex.
vendor::Task<ObservedRoutes> judge_routes_as_found(Context& context, RoutableSubnet routable,
                                                   std::vector<routing::SharedTable> tables);

CableChanges cables_changed(const Subnet& before, const Subnet& after);

}  // namespace ibsmd::sm
