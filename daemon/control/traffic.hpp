#pragma once

// What routes carry. A route here leads from one host port to the base LID of another.

#include <stop_token>

#include "sm/subnet/place.hpp"
#include "sm/subnet/view.hpp"

namespace ibsmd::control {

using Hosts = std::vector<routing::Endpoint>;

// The hosts of `graph` that are in the view: a graph also keeps places for those that have gone.
Hosts present_hosts(const sm::View& view, const routing::Graph& graph);

// The levels of a fat tree's switches, from 0 for its leaves. It lacks those that stand aside from the tree,
// and is empty if the fabric is none.
std::map<Guid, int> tree_levels(const sm::View& view);

// The number of routes that leave by each switch port.
class Loads {
 public:
  Loads(const sm::View& view, const std::stop_token& stop);
  // Only the routes between these.
  Loads(const sm::View& view, const Hosts& hosts, const std::stop_token& stop);

  std::uint64_t leaving(sm::PortIndex port) const { return by_port_[port.value]; }
  // Of the cable at this port, in both directions.
  std::uint64_t on_cable(sm::PortIndex end) const;
  // Of a cable, or through a whole switch.
  std::uint64_t at(sm::Place place) const;

 private:
  const sm::Subnet& subnet_;
  std::vector<std::uint64_t> by_port_;
};

// Of the routes between `hosts`, which are by the indexes of `after`.
std::uint64_t count_moved_routes(const routing::Routes& before, const routing::Routes& after,
                                 const Hosts& hosts, const std::stop_token& stop);

}  // namespace ibsmd::control
