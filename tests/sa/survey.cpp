#include "tests/sa/survey.hpp"

#include "sm/routing/router.hpp"

namespace ibsmd::sa_test {
namespace {

using wire::NodeInfo;
using wire::PortInfo;

void add_node(sm::Subnet& subnet, const sim::Node& node) {
  NodeInfo info;
  info.set(NodeInfo::kType, node.type).set(NodeInfo::kPortCount, node.port_count());
  info.set(NodeInfo::kNodeGuid, node.guid).set(NodeInfo::kPartitionCap, node.capabilities.pkeys);
  sm::Node& added = subnet[subnet.add_node(info)];
  added.description = wire::NodeDescription::of(node.description);
  added.switch_info = node.switch_info;
}

void lay_directed_routes(sm::Subnet& subnet) {
  std::vector<sm::PortIndex> exits{subnet.local_port()};
  for (std::size_t next = 0; next < exits.size(); ++next) {
    if (!subnet[exits[next]].linked()) continue;
    const sm::NodeIndex node = subnet[subnet[exits[next]].peer].node;
    if (!subnet[node].is_switch() || subnet[node].via != sm::kNoPort) continue;
    subnet[node].via = exits[next];
    for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
      exits.push_back(subnet.port_at(node, number));
    }
  }
}

}  // namespace

sm::Subnet survey(const sim::Nodes& nodes, sim::PortRef origin, std::uint8_t lmc) {
  sm::Subnet subnet;
  for (const sim::Node& node : nodes) add_node(subnet, node);
  const auto index_of = [&](sim::PortRef port) {
    return subnet.port_at(sm::NodeIndex(port.node), port.port);
  };
  const auto default_keys = std::make_shared<const sm::PKeyTable>(1, kDefaultPKey);
  std::size_t endports = 0;
  for (sim::NodeId id = 0; id < nodes.size(); ++id) {
    const sim::Node& node = nodes[id];
    for (PortNumber number = node.is_switch() ? 0 : 1; number <= node.port_count(); ++number) {
      const sm::PortIndex port = index_of({id, number});
      PortInfo info = node.ports[number].info;
      if (info.link_is_up()) info.set(PortInfo::kState, wire::PortState::kActive);
      if (node.is_endport(number) && info.link_is_up()) {
        subnet.add_endport(port, node.ports[number].guid);
        subnet[port].lid = lid_at(++endports << lmc);
        subnet[port].pkeys = default_keys;
        info.set(PortInfo::kLid, subnet[port].lid).set(PortInfo::kLmc, node.is_switch() ? 0 : lmc);
      }
      subnet.record(port, info);
      if (const auto peer = node.ports[number].peer) subnet.link(port, index_of(*peer));
    }
  }
  subnet.set_local_port(index_of(origin));
  lay_directed_routes(subnet);
  return subnet;
}

std::shared_ptr<const routing::Routes> route(const sm::Subnet& subnet) {
  std::vector<sm::NodeIndex> switches = subnet.switches();
  std::ranges::sort(switches, {}, [&](sm::NodeIndex node) { return subnet[node].guid(); });
  auto graph = std::make_shared<routing::Graph>();
  for (const sm::NodeIndex node : switches) {
    const Lid lid = subnet[subnet[node].first_port].lid;
    graph->switches.push_back({subnet[node].guid(), lid, subnet.name(node), {{}}});
    graph->top_lid = std::max(graph->top_lid, lid);
  }
  for (routing::SwitchIndex at = 0; at < switches.size(); ++at) {
    for (PortNumber number = 1; number <= subnet[switches[at]].port_count(); ++number) {
      routing::Trunk& trunk = graph->switches[at].trunks.emplace_back();
      const sm::Port& port = subnet[subnet.port_at(switches[at], number)];
      if (!port.linked()) continue;
      const sm::Port& peer = subnet[port.peer];
      if (peer.is_endport()) {
        graph->endpoints.push_back({peer.guid, peer.lid, peer.info[PortInfo::kLmc], at, number});
        graph->top_lid = std::max(graph->top_lid, peer.lid + (peer.lid_count() - 1));
      } else {
        trunk = {routing::find_switch(*graph, subnet[peer.node].guid()), peer.number, 1, 100};
      }
    }
  }
  return routing::route(graph, {}, nullptr, {}).routes;
}

}  // namespace ibsmd::sa_test
