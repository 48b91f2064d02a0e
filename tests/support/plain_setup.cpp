#include "tests/support/plain_setup.hpp"

#include "tests/support/judge.hpp"

namespace ibsmd::support {
namespace {

using sim::PortRef;
using wire::LftBlock;
using wire::PortInfo;

void require(std::optional<wire::Status> status) {
  if (status != wire::Status::kOk) throw std::runtime_error("a Set of the plain set-up failed");
}

// By switch, then by block.
using Tables = std::map<sim::NodeId, std::map<std::uint32_t, LftBlock>>;

void route_towards(const sim::Nodes& nodes, PortRef destination, Tables& tables) {
  const std::uint32_t lid = nodes.port(destination).lid().value;
  LftBlock empty;
  empty.bytes.fill(kNoRoute);
  std::vector<PortRef> exits{nodes.port(destination).peer.value_or(destination)};
  std::vector<bool> routed(nodes.size());
  for (std::size_t next = 0; next < exits.size(); ++next) {
    const PortRef exit = exits[next];
    if (!nodes[exit.node].is_switch() || routed[exit.node]) continue;
    routed[exit.node] = true;
    LftBlock& block = tables[exit.node].try_emplace(lid / LftBlock::kEntries, empty).first->second;
    block.put(lid % LftBlock::kEntries, exit.port);
    for (const sim::NodePort& port : nodes[exit.node].ports) {
      if (port.peer && port.info.link_is_up()) exits.push_back(*port.peer);
    }
  }
}

void activate(Client& client, const sim::Nodes& nodes) {
  std::vector<PortRef> ports;
  for (sim::NodeId node = 0; node < nodes.size(); ++node) {
    for (PortRef port{node, 0}; port.port <= nodes[node].port_count(); ++port.port) {
      if (nodes.port(port).state() == wire::PortState::kInit) ports.push_back(port);
    }
  }
  for (const PortRef port : ports) {
    const PortInfo& far = nodes.port(nodes.port(port).peer.value_or(port)).info;
    require(change_port(client, port, [&](PortInfo& info) {
      info.set(PortInfo::kNeighborMtu, std::min(info[PortInfo::kMtuCap], far[PortInfo::kMtuCap]));
      info.set(PortInfo::kOperationalVls, std::min(info[PortInfo::kVlCap], far[PortInfo::kVlCap]));
    }));
  }
  for (const wire::PortState state : {wire::PortState::kArmed, wire::PortState::kActive}) {
    for (const PortRef port : ports) {
      require(change_port(client, port, [&](PortInfo& info) { info.set(PortInfo::kState, state); }));
    }
  }
}

}  // namespace

std::optional<wire::Status> change_port(Client& client, PortRef port,
                                        const std::function<void(PortInfo&)>& change) {
  const std::optional<PortInfo> present = client.get<PortInfo>(port, port.port);
  if (!present) return std::nullopt;
  PortInfo wanted = present->unchanged();
  change(wanted);
  return client.set(port, wanted, port.port);
}

void set_route(Client& client, sim::NodeId node, Lid lid, PortNumber out) {
  const auto number = static_cast<std::uint32_t>(lid.value / LftBlock::kEntries);
  LftBlock block = client.get<LftBlock>({node, 0}, number).value();
  block.put(lid.value % LftBlock::kEntries, out);
  require(client.set({node, 0}, block, number));
}

void set_up_plainly(World& world, PortRef master) {
  const sim::Nodes& nodes = world.fabric().nodes();
  const std::vector<PortRef> endports = Judge(world.fabric(), master).endports();
  const auto lid_of = [&](PortRef port) {
    return lid_at(std::ranges::find(endports, port) - endports.begin() + 1);
  };
  Client client(world, master);
  for (const PortRef port : endports) {
    require(change_port(client, port, [&](PortInfo& info) {
      info.set(PortInfo::kLid, lid_of(port)).set(PortInfo::kMasterSmLid, lid_of(master));
    }));
    if (port.port != 0) continue;
    wire::SwitchInfo info = nodes[port.node].switch_info;
    require(client.set(port, info.set(wire::SwitchInfo::kLinearTop, lid_at(endports.size()))));
  }
  Tables tables;
  for (const PortRef port : endports) route_towards(nodes, port, tables);
  for (const auto& [node, blocks] : tables) {
    for (const auto& [number, block] : blocks) require(client.set({node, 0}, block, number));
  }
  activate(client, nodes);
}

}  // namespace ibsmd::support
