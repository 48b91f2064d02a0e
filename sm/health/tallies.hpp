#pragma once

#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "sm/health/port_tally.hpp"
#include "sm/subnet/place.hpp"

namespace ibsmd::sm {

// The tallies of all ports. A copy shares them until they change, so a job can be given one cheaply.
class Tallies {
 public:
  // Null if the port has not been read. Valid until the next edit.
  const PortTally* find(Place place) const {
    const auto node = nodes_.find(place.node);
    if (node == nodes_.end() || place.port >= node->second.ports->size()) return nullptr;
    return &(*node->second.ports)[place.port];
  }

  PortTally& edit(Place place) {
    Node& node = nodes_[place.node];
    if (std::exchange(node.loans, loans_) != loans_) node.ports = std::make_shared<Ports>(*node.ports);
    if (node.ports->size() <= place.port) {
      node.ports->reserve(place.port + 1U);
      node.ports->resize(place.port + 1U);
    }
    return (*node.ports)[place.port];
  }

  void forget(Guid node) { nodes_.erase(node); }

  std::shared_ptr<const Tallies> lend() const {
    ++loans_;
    return std::make_shared<const Tallies>(*this);
  }

 private:
  using Ports = std::vector<PortTally>;  // by number
  struct Node {
    std::shared_ptr<Ports> ports = std::make_shared<Ports>();
    std::uint64_t loans = 0;  // as they stood when `ports` was last copied
  };

  boost::unordered_flat_map<Guid, Node> nodes_;
  mutable std::uint64_t loans_ = 0;
};

}  // namespace ibsmd::sm
