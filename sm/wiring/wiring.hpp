#pragma once

#include <array>
#include <string>
#include <vector>

#include "sm/subnet/subnet.hpp"
#include "vendor/cabling/plan.hpp"

namespace ibsmd::sm {

// Nodes and the cables between them, as they are or should be. Aggregation nodes are left out.
struct Wiring {
  struct Node {
    Guid guid;  // zero for one of a plan that is not in the fabric
    bool is_switch = false;
    std::string name;
  };
  struct End {
    std::uint32_t node = 0;
    PortNumber port = 0;

    friend auto operator<=>(const End&, const End&) = default;
  };
  struct Cable {
    std::array<End, 2> ends;
    cabling::Speed speed;
  };

  // The cables that are Active.
  static Wiring of(const Subnet& subnet);

  const Node& node_of(End end) const { return nodes[end.node]; }
  Place place(End end) const { return {node_of(end).guid, end.port}; }
  bool is_trunk(const Cable& cable) const {
    return node_of(cable.ends[0]).is_switch && node_of(cable.ends[1]).is_switch;
  }
  // Whether the subnet has just this cable, in any state.
  bool is_laid(const Cable& cable, const Subnet& subnet) const;

  std::vector<Node> nodes;
  std::vector<Cable> cables;
};

// Makes one wiring of several. A port takes one cable and a node one name: the first that it is offered.
class WiringBuilder {
 public:
  static constexpr std::size_t kMostCables = 500'000;

  void add_names(const Wiring& from);
  void add_trunks(const Wiring& from) { add_cables(from, true); }
  void add_host_cables(const Wiring& from) { add_cables(from, false); }
  // In order of GUID, so that the same cables always give the same wiring.
  Wiring finish() &&;

 private:
  void add_cables(const Wiring& from, bool are_trunks);

  Wiring wiring_;
  boost::unordered_flat_map<Guid, std::uint32_t> node_by_guid_;
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> cable_by_end_;
};

}  // namespace ibsmd::sm
