#include "sm/program/routing_graph.hpp"

#include "sm/policy/port_settings.hpp"

namespace ibsmd::sm {
namespace {

using routing::SwitchIndex;

NodeIndex own_switch(const Subnet& subnet) {
  const PortIndex local = subnet.local_port();
  return subnet[subnet[local].linked() ? subnet[local].peer : local].node;
}

// By port. Our own switch cannot be left out, so its running cables stay in use however it behaves.
std::vector<bool> find_usable_ends(const Subnet& subnet, const Quarantine& quarantine) {
  const NodeIndex own = own_switch(subnet);
  std::vector<bool> usable(subnet.port_slots());
  for (PortIndex end; end.value < usable.size(); ++end.value) {
    if (!subnet[end].linked() || subnet[end].is_endport()) continue;
    usable[end.value] = quarantine.admits(end) ||
                        (subnet[end].node == own && subnet[end].state() == wire::PortState::kActive);
  }
  return usable;
}

bool is_usable_trunk(const Subnet& subnet, const std::vector<bool>& usable_ends, PortIndex port) {
  return usable_ends[port.value] && usable_ends[subnet[port].peer.value];
}

std::vector<NodeIndex> connected_switches(const Subnet& subnet, const std::vector<bool>& usable_ends) {
  const NodeIndex first = own_switch(subnet);
  if (!subnet[first].is_switch()) return {};
  std::vector<NodeIndex> found{first};
  std::vector<bool> seen(subnet.node_slots());
  seen[first.value] = true;
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (std::size_t number = 1; number <= subnet[found[next]].port_count(); ++number) {
      const PortIndex port = subnet.port_at(found[next], number);
      if (!is_usable_trunk(subnet, usable_ends, port)) continue;
      const NodeIndex peer = subnet[subnet[port].peer].node;
      if (seen[peer.value]) continue;
      seen[peer.value] = true;
      found.push_back(peer);
    }
  }
  std::ranges::sort(found, {}, [&](NodeIndex node) { return subnet[node].guid(); });
  return found;
}

void keep_absent_hosts(const Subnet& subnet, const std::vector<SwitchIndex>& switch_by_node,
                       const routing::Graph& previous, std::uint8_t lmc, routing::Graph& graph) {
  std::vector<bool> is_taken(kFirstMulticastLid.value);
  for (const PortIndex port : subnet.endports()) is_taken[subnet[port].lid.value] = true;
  for (const routing::Endpoint& host : graph.endpoints) is_taken[host.lid.value] = true;
  const std::size_t capacity = subnet.lid_capacity();

  const auto present = static_cast<std::ptrdiff_t>(graph.endpoints.size());
  for (routing::Endpoint host : previous.endpoints) {
    const std::size_t end = host.lid.value + (std::size_t{1} << host.lmc);
    if (host.lmc != lmc || end > capacity ||
        std::any_of(is_taken.begin() + host.lid.value, is_taken.begin() + static_cast<std::ptrdiff_t>(end),
                    std::identity())) {
      continue;
    }
    const auto leaf = subnet.find_node(previous.switches[host.leaf].guid);
    if (!leaf || switch_by_node[leaf->value] == routing::kNoSwitch ||
        host.leaf_port > subnet[*leaf].port_count() ||
        subnet[subnet.port_at(*leaf, host.leaf_port)].linked() || subnet.find_endport(host.guid)) {
      continue;
    }
    host.leaf = switch_by_node[leaf->value];
    graph.endpoints.push_back(host);
  }
  const auto position = [](const routing::Endpoint& host) { return std::pair(host.leaf, host.leaf_port); };
  std::ranges::inplace_merge(graph.endpoints, graph.endpoints.begin() + present, {}, position);
}

// Those with a LID of their own follow the physical port, which is the graph's last endpoint.
void add_virtual_endpoints(const Subnet& subnet, PortIndex physical, routing::Graph& graph) {
  const auto found = subnet.virtual_ports().find(physical);
  if (found == subnet.virtual_ports().end()) return;
  const routing::Endpoint host = graph.endpoints.back();
  for (const VirtualPort& port : found->second) {
    if (port.lid != Lid()) graph.endpoints.push_back({port.guid(), port.lid, 0, host.leaf, host.leaf_port});
  }
}

void mark_avoided(const std::set<Place>& avoided, routing::Graph& graph) {
  for (const Place place : avoided) {
    const SwitchIndex at = routing::find_switch(graph, place.node);
    if (at == routing::kNoSwitch) continue;
    std::vector<routing::Trunk>& trunks = graph.switches[at].trunks;
    for (std::size_t number = 1; number < trunks.size(); ++number) {
      routing::Trunk& trunk = trunks[number];
      if (trunk.peer == routing::kNoSwitch || (place.port != 0 && place.port != number)) continue;
      trunk.avoided = graph.switches[trunk.peer].trunks[trunk.peer_port].avoided = true;
    }
  }
}

// The hosts of a stuck switch take their old ways, which the SLs of new routes would not suit.
void limit_to_one_vl(SwitchIndex at, routing::Graph& graph) {
  for (routing::Trunk& trunk : graph.switches[at].trunks) {
    if (trunk.peer != routing::kNoSwitch)
      trunk.vls = graph.switches[trunk.peer].trunks[trunk.peer_port].vls = 1;
  }
}

Lid top_lid(const routing::Graph& graph) {
  Lid top;
  for (const routing::Switch& node : graph.switches) top = std::max(top, node.lid);
  for (const routing::Endpoint& host : graph.endpoints)
    top = std::max(top, host.lid + ((1U << host.lmc) - 1));
  return top;
}

}  // namespace

RoutableSubnet find_routable_subnet(const Context& context, const Quarantine& quarantine,
                                    const std::set<Place>& avoided, const routing::Graph* previous) {
  const Subnet& subnet = context.subnet;
  const std::vector<bool> usable_ends = find_usable_ends(subnet, quarantine);
  std::vector<NodeIndex> nodes = connected_switches(subnet, usable_ends);
  std::vector<SwitchIndex> switch_by_node(subnet.node_slots(), routing::kNoSwitch);
  for (SwitchIndex at = 0; at < nodes.size(); ++at) switch_by_node[nodes[at].value] = at;

  // It cannot be left out, but its table cannot follow the others', so nothing should pass through it.
  const NodeIndex own = own_switch(subnet);
  const bool is_own_switch_stuck = !nodes.empty() && !quarantine.admits(own);

  auto graph = std::make_shared<routing::Graph>();
  std::vector<routing::PortSet> strays(nodes.size());
  for (SwitchIndex at = 0; at < nodes.size(); ++at) {
    const Node& node = subnet[nodes[at]];
    std::vector<routing::Trunk> trunks(node.port_count() + 1);
    for (PortNumber number = 1; number <= node.port_count(); ++number) {
      const PortIndex port = subnet.port_at(nodes[at], number);
      const bool is_known = is_usable_trunk(subnet, usable_ends, port) || subnet.is_edge_port(port);
      const bool is_stray = !is_known || (is_own_switch_stuck && subnet[subnet[port].peer].node == own);
      if (is_stray && subnet[port].state() == wire::PortState::kActive) routing::insert(strays[at], number);
      if (!is_known) continue;
      const Port& peer = subnet[subnet[port].peer];
      if (peer.is_endport() && peer.lid != Lid()) {
        const bool is_host = !subnet[peer.node].is_aggregation_node();
        graph->endpoints.push_back({peer.guid, peer.lid, context.config.subnet.lmc, at, number, is_host});
        add_virtual_endpoints(subnet, subnet[port].peer, *graph);
      } else if (!peer.is_endport()) {
        trunks[number] = {switch_by_node[peer.node.value], peer.number,
                          static_cast<std::uint8_t>(count_of(agreed_vls(subnet, port, context.config))),
                          static_cast<std::uint16_t>(std::min(subnet[port].rate, peer.rate).value / 1000)};
      }
    }
    graph->switches.push_back({node.guid(), subnet[node.first_port].lid, subnet.name(nodes[at]),
                               std::move(trunks), strays[at] != routing::PortSet()});
  }
  mark_avoided(avoided, *graph);
  if (is_own_switch_stuck) {
    mark_avoided({context.place(own)}, *graph);
    limit_to_one_vl(switch_by_node[own.value], *graph);
  }
  if (previous != nullptr)
    keep_absent_hosts(subnet, switch_by_node, *previous, context.config.subnet.lmc, *graph);
  graph->top_lid = top_lid(*graph);
  return {std::move(graph), std::move(nodes), std::move(strays)};
}

}  // namespace ibsmd::sm
