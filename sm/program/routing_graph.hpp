#pragma once

#include <set>

#include "sm/program/quarantine.hpp"
#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::sm {

// The part of the subnet that can be routed: the fit switches that are cabled to our own.
struct RoutableSubnet {
  std::shared_ptr<const routing::Graph> graph;
  std::vector<NodeIndex> nodes;  // by SwitchIndex
  // By SwitchIndex: Active links to what cannot be programmed. A switch there still forwards, by unknown
  // tables.
  std::vector<routing::PortSet> strays;
};

// A host of `previous` that has gone stays in the graph while nothing takes its LID or its switch port.
// Its routes then stay too, and a reboot changes no table.
RoutableSubnet find_routable_subnet(const Context& context, const Quarantine& quarantine,
                                    const std::set<Place>& avoided, const routing::Graph* previous);

}  // namespace ibsmd::sm
