#include "sm/subnet/planes.hpp"

namespace ibsmd::sm {
namespace {

using wire::NodeInfo;

bool has_planes(const Subnet& subnet, NodeIndex adapter) {
  const Node* first_asic = nullptr;
  for (std::size_t number = 1; number <= subnet[adapter].port_count(); ++number) {
    const Port& port = subnet[subnet.port_at(adapter, number)];
    if (!port.linked() || wire::active_width(port.info) != 1 ||
        wire::active_speed(port.info, port.info) != LinkSpeed::kXdr)
      continue;
    const Node& asic = subnet.node_of(port.peer);
    if (first_asic == nullptr) first_asic = &asic;
    if (first_asic != &asic && !differ(asic.info, first_asic->info, NodeInfo::kSystemGuid)) return true;
  }
  return false;
}

}  // namespace

bool is_another_plane(const Subnet& subnet, const NodeInfo& info) {
  const auto holder = subnet.find_endport(info[NodeInfo::kPortGuid]);
  return holder && !subnet.node_of(*holder).is_switch() &&
         subnet.node_of(*holder).guid() == info[NodeInfo::kNodeGuid] &&
         subnet[*holder].number != info[NodeInfo::kLocalPort];
}

std::optional<NodeIndex> find_adapter_with_planes(const Subnet& subnet) {
  for (const NodeIndex node : subnet.nodes()) {
    if (!subnet[node].is_switch() && subnet[node].port_count() > 1 && has_planes(subnet, node)) return node;
  }
  return std::nullopt;
}

std::string complain_of_planes(const Subnet& subnet, NodeIndex adapter) {
  return fmt::format(
      "{} is cabled to several planes, and ibsmd does not support such fabrics; manage this one with "
      "NVIDIA's SM",
      subnet.name(adapter));
}

}  // namespace ibsmd::sm
