#include "daemon/control/running.hpp"
#include "vendor/topology/topology_file.hpp"

namespace ibsmd::control {
namespace {

sim::NodeId add_to_dump(const sm::Subnet& subnet, sm::NodeIndex index, sim::Topology& topology) {
  using wire::NodeInfo;
  const sm::Node& node = subnet[index];
  // Descriptions need not be unique, so nodes are called what ibnetdiscover calls them.
  const wire::NodeType type = node.info[NodeInfo::kType];
  const sim::NodeId id = topology.add(type, sim::name_in_dump(type, node.guid()), node.port_count());
  sim::NodeSpec& spec = topology.node(id);
  spec.description = subnet.name(index).substr(0, node.description.bytes.size());
  spec.assign_guid(node.guid());
  spec.system_guid = node.info[NodeInfo::kSystemGuid];
  spec.vendor_id = node.info[NodeInfo::kVendorId];
  spec.device_id = node.info[NodeInfo::kDeviceId];
  spec.capabilities.enhanced_port0 = node.switch_info[wire::SwitchInfo::kEnhancedPort0];
  for (std::size_t number = 0; number <= node.port_count(); ++number) {
    if (const sm::Port& port = subnet[subnet.port_at(index, number)]; port.is_endport())
      spec.ports[number].guid = port.guid;
  }
  return id;
}

sim::LinkRate link_rate_of(const sm::Subnet& subnet, sm::PortIndex port) {
  const auto width = static_cast<std::uint8_t>(wire::active_width(subnet[port].info));
  const auto speed = wire::active_speed(subnet[port].info, subnet[subnet.endport_of(port)].info);
  return width != 0 && speed ? sim::LinkRate{width, *speed} : sim::LinkRate{};
}

json::object dump_topology(const Snapshot& now, const command::Topology& /*request*/,
                           const std::stop_token& /*stop*/) {
  const sm::Subnet& subnet = now.subnet();
  sim::Topology topology;
  std::vector<sim::NodeId> ids(subnet.node_slots());
  for (const sm::NodeIndex node : subnet.nodes()) ids[node.value] = add_to_dump(subnet, node, topology);
  const auto ref = [&](sm::PortIndex port) {
    return sim::PortRef{ids[subnet[port].node.value], subnet[port].number};
  };
  for (sm::PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (!subnet[port].linked() || subnet[port].peer < port) continue;
    topology.link(ref(port), ref(subnet[port].peer), link_rate_of(subnet, port));
  }
  topology.set_origin(ref(subnet.local_port()));
  return wrapped("topology", json::value(sim::format_topology(topology)));
}

}  // namespace

Running command::Topology::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, dump_topology, Effort::kLight);
}

}  // namespace ibsmd::control
