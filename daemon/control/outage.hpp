#pragma once

// What a fabric would be without some part of it.

#include "daemon/control/naming.hpp"
#include "daemon/control/traffic.hpp"

namespace ibsmd::control {

using Places = std::set<sm::Place>;

// A cable, a switch or a host.
struct Part {
  std::string name;
  sm::Place place;
  Places ends;  // the place, and both ends of each of its cables
};

Part part_at(const sm::Subnet& subnet, const Target& target);
// Throws Refusal, also for a port that has no link.
Part find_part(const sm::View& view, std::string_view text);

// What is left of `graph` without these cables and switches: the island that holds the switch `anchor`, or
// else the one with the most hosts. As in a sweep, a host that loses only its own cable keeps its place.
routing::Graph remainder(const routing::Graph& graph, const Places& lost, std::optional<Guid> anchor);

// Those of a remainder that have not lost their own cable.
Hosts hosts_left(const sm::View& view, const routing::Graph& rest, const Places& lost);
// Both lists are in order of LID.
std::vector<sm::PortIndex> hosts_missing(const sm::Subnet& subnet, const Hosts& before, const Hosts& after);

}  // namespace ibsmd::control
