#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "sm/subnet/place.hpp"
#include "sm/subnet/virtual_port.hpp"
#include "vendor/smp.hpp"
#include "vendor/wire/attributes.hpp"
#include "vendor/wire/rate.hpp"

namespace ibsmd::sm {

// Whether two readings of an attribute differ in any of these fields.
template <class Attribute, class... Field>
bool differ(const Attribute& one, const Attribute& other, Field... field) {
  return (... || (one[field] != other[field]));
}

// Indexes are dense, and stay the same for as long as their node is present.
using NodeIndex = Strong<struct NodeIndexTag, std::uint32_t>;
using PortIndex = Strong<struct PortIndexTag, std::uint32_t>;
inline constexpr PortIndex kNoPort{std::numeric_limits<std::uint32_t>::max()};

struct Node {
  wire::NodeInfo info;  // its port GUID and local port are those of the port that was met first
  wire::NodeDescription description;
  wire::SwitchInfo switch_info;
  PortIndex first_port;
  // For a switch: the neighbour's port through which directed routes reach it, and their length.
  PortIndex via = kNoPort;
  std::uint8_t hops = 0;
  bool present = false;
  bool came_blank = false;  // a switch that no SM had programmed when this incarnation began
  // Changes whenever the node may have lost what was programmed into it. No two nodes share a value.
  std::uint32_t incarnation = 0;

  Guid guid() const { return info[wire::NodeInfo::kNodeGuid]; }
  bool is_switch() const { return info[wire::NodeInfo::kType] == wire::NodeType::kSwitch; }
  bool is_router() const { return info[wire::NodeInfo::kType] == wire::NodeType::kRouter; }
  // The adapter inside NVIDIA's switches that serves in-network reductions. It is no host.
  bool is_aggregation_node() const { return info[wire::NodeInfo::kDeviceId] == wire::kAggregationNodeDevice; }
  PortNumber port_count() const { return info[wire::NodeInfo::kPortCount]; }
};

struct Port {
  NodeIndex node;
  PortIndex peer = kNoPort;
  Rate rate;
  PortNumber number = 0;
  bool known = false;  // `info` has been read
  // The rest of this block is for endports: ports of adapters and routers, and port 0 of switches.
  Lid lid;  // as assigned; `info` has what the port last said
  Guid guid;
  Key m_key;  // the one that the port accepts now

  std::shared_ptr<const PKeyTable> pkeys;  // null until read
  wire::PortInfo info;

  bool linked() const { return peer != kNoPort; }
  bool is_endport() const { return guid != Guid(); }
  wire::PortState state() const { return info[wire::PortInfo::kState]; }
  std::size_t lid_count() const { return std::size_t{1} << info[wire::PortInfo::kLmc]; }
};

// What the fabric is: nodes, ports and links, in flat arrays that are cheap to copy.
class Subnet {
 public:
  // One to be assigned to. Most of the cost of a copy is in the first touch of its memory.
  static Subnet with_room(std::size_t node_slots, std::size_t port_slots);

  const Node& operator[](NodeIndex node) const { return nodes_[node.value]; }
  const Port& operator[](PortIndex port) const { return ports_[port.value]; }
  Node& operator[](NodeIndex node) { return nodes_[node.value]; }
  Port& operator[](PortIndex port) { return ports_[port.value]; }

  // Bounds for arrays by index; they count the places of nodes that have gone.
  std::size_t node_slots() const { return nodes_.size(); }
  std::size_t port_slots() const { return ports_.size(); }

  const Node& node_of(PortIndex port) const { return (*this)[(*this)[port].node]; }
  PortIndex port_at(NodeIndex node, std::size_t number) const {
    return PortIndex((*this)[node].first_port.value + static_cast<std::uint32_t>(number));
  }
  // The port that holds the address, keys and capabilities of `port`: port 0 on a switch, else itself.
  PortIndex endport_of(PortIndex port) const {
    return node_of(port).is_switch() ? node_of(port).first_port : port;
  }
  // One that is not enhanced has an address, but no link parameters or state to set.
  bool is_base_port_zero(PortIndex port) const;
  // A switch's port that faces an adapter or router.
  bool is_edge_port(PortIndex port) const;
  // Either end of a cable between two switches.
  bool is_trunk(PortIndex port) const;
  std::size_t pkey_capacity(PortIndex port) const;
  // The port of this SM; kNoPort before discovery.
  PortIndex local_port() const { return local_port_; }

  // All of these see only what is present.
  std::optional<NodeIndex> find_node(Guid node_guid) const;
  std::optional<PortIndex> find_endport(Guid port_guid) const;
  std::optional<PortIndex> find_port(Place place) const;
  std::vector<NodeIndex> nodes() const;
  std::vector<NodeIndex> switches() const;
  std::vector<PortIndex> endports() const;
  Place place(PortIndex port) const { return {node_of(port).guid(), (*this)[port].number}; }
  // Those of a switch, and the hosts' that face them.
  std::vector<PortIndex> ports_with_hosts(NodeIndex node) const;
  // The switch with the smallest forwarding table, and the bound that it sets: every LID must be below it.
  std::optional<NodeIndex> smallest_switch() const;
  std::size_t lid_capacity() const;

  // Each may move the arrays, so hold indexes and not references across them.
  NodeIndex add_node(const wire::NodeInfo& info);
  void remove_node(NodeIndex node);
  void add_endport(PortIndex port, Guid guid);
  void remove_endport(PortIndex port);
  void set_local_port(PortIndex port) { local_port_ = port; }
  void link(PortIndex one, PortIndex other);
  void unlink(PortIndex port);
  void record(PortIndex port, const wire::PortInfo& info);
  // The node has restarted, or may have.
  void reincarnate(NodeIndex node);
  // Lets new nodes take the places of those that have gone. Nobody may still hold their indexes.
  void reuse_free_slots();

  // By physical port, and then in order of index. None is Down.
  using VirtualPorts = std::map<PortIndex, std::vector<VirtualPort>>;
  const VirtualPorts& virtual_ports() const { return virtual_ports_; }
  VirtualPorts& virtual_ports() { return virtual_ports_; }
  // Notes where each guest is, after a change.
  void index_virtual_ports();
  // The physical port that packets for this GUID pass.
  std::optional<PortIndex> find_carrier(Guid port_guid) const;
  // For a view: makes each virtual port an endport that find_endport() finds, though no node lists it.
  std::vector<PortIndex> add_virtual_endports();
  PortIndex physical_of(PortIndex port) const { return port_at((*this)[port].node, (*this)[port].number); }
  bool is_virtual(PortIndex port) const { return !virtual_ports_.empty() && physical_of(port) != port; }

  // How SMPs reach a port: an adapter's must enter through it.
  vendor::SmpTarget target(PortIndex port) const;
  // How they reach whatever is cabled to a port.
  wire::DirectedPath path_beyond(PortIndex port) const;
  std::uint32_t port_info_modifier(PortIndex port) const;
  std::uint32_t pkey_modifier(PortIndex port, std::size_t block) const;

  // By node GUID. They stand in for descriptions.
  void set_names(const std::map<Guid, std::string>& names);
  // For messages: `leaf1` and `leaf1[20]`.
  std::string name(NodeIndex node) const;
  std::string name(PortIndex port) const;
  // Such as "4xHDR".
  std::string speed_text(PortIndex port) const;

 private:
  std::vector<Node> nodes_;
  std::vector<Port> ports_;
  boost::unordered_flat_map<Guid, NodeIndex> node_by_guid_;
  boost::unordered_flat_map<Guid, PortIndex> endport_by_guid_;
  VirtualPorts virtual_ports_;
  boost::unordered_flat_map<Guid, PortIndex> carrier_by_guid_;
  std::vector<NodeIndex> removed_;
  boost::unordered_flat_map<PortNumber, std::vector<NodeIndex>> free_by_port_count_;
  std::shared_ptr<const std::map<Guid, std::string>> names_;
  PortIndex local_port_ = kNoPort;
  std::uint32_t last_incarnation_ = 0;
};

}  // namespace ibsmd::sm
