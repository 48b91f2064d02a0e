#include "daemon/control/running.hpp"
#include "vendor/topology/topology_file.hpp"

namespace ibsmd::control {
namespace {

sim::NodeId add_to_dump(const sm::Subnet& subnet, sm::NodeIndex index, sim::Topology& topology) {
  using wire::NodeInfo;
  const sm::Node& node = subnet[index];
  // Descriptions need not be unique, so nodes are called what ibnetdiscover calls them.
  const char letter = node.is_switch() ? 'S' : node.is_router() ? 'R' : 'H';
  const sim::NodeId id = topology.add(
      node.info[NodeInfo::kType], fmt::format("{}-{:016x}", letter, node.guid().value), node.port_count());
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

// From such text as "4xHDR".
sim::LinkRate link_rate_of(std::string_view text) {
  const std::size_t times = text.find('x');
  const auto width = parse_number(text.substr(0, times));
  const auto* const speed = std::ranges::find(sim::kSpeedNames, text.substr(times + 1));
  if (width.value_or(0) == 0 || speed == sim::kSpeedNames.end()) return {};
  return {static_cast<std::uint8_t>(*width), static_cast<sim::Speed>(speed - sim::kSpeedNames.begin())};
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
    const std::string speed = wire::active_link_text(subnet[port].info, subnet[subnet.endport_of(port)].info);
    topology.link(ref(port), ref(subnet[port].peer), link_rate_of(speed));
  }
  topology.set_origin(ref(subnet.local_port()));
  return wrapped("topology", json::value(sim::format_topology(topology)));
}

}  // namespace

Running command::Topology::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, dump_topology, Effort::kLight);
}

}  // namespace ibsmd::control
