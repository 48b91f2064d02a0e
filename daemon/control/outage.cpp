#include "daemon/control/outage.hpp"

namespace ibsmd::control {
namespace {

using routing::Graph;
using routing::kNoSwitch;
using routing::SwitchIndex;

void cut(Graph& graph, SwitchIndex at, std::size_t port) {
  const routing::Trunk trunk = std::exchange(graph.switches[at].trunks[port], {});
  if (trunk.peer != kNoSwitch) graph.switches[trunk.peer].trunks[trunk.peer_port] = {};
}

// For each switch, the lowest one that it is connected to.
std::vector<SwitchIndex> find_islands(const Graph& graph) {
  std::vector<SwitchIndex> island(graph.switches.size(), kNoSwitch);
  for (SwitchIndex first = 0; first < island.size(); ++first) {
    for (std::vector<SwitchIndex> pending{first}; !pending.empty();) {
      const SwitchIndex at = pending.back();
      pending.pop_back();
      if (at == kNoSwitch || island[at] != kNoSwitch) continue;
      island[at] = first;
      for (const routing::Trunk& trunk : graph.switches[at].trunks) pending.push_back(trunk.peer);
    }
  }
  return island;
}

Graph keep_island(Graph whole, const std::vector<SwitchIndex>& island, SwitchIndex kept) {
  Graph graph;
  std::vector<SwitchIndex> new_index(island.size(), kNoSwitch);
  for (SwitchIndex at = 0; at < island.size(); ++at) {
    if (island[at] != kept || kept == kNoSwitch) continue;
    new_index[at] = static_cast<SwitchIndex>(graph.switches.size());
    graph.switches.push_back(std::move(whole.switches[at]));
  }
  for (routing::Switch& node : graph.switches) {
    graph.top_lid = std::max(graph.top_lid, node.lid);
    for (routing::Trunk& trunk : node.trunks) {
      if (trunk.peer != kNoSwitch) trunk.peer = new_index[trunk.peer];
    }
  }
  for (routing::Endpoint host : whole.endpoints) {
    host.leaf = new_index[host.leaf];
    if (host.leaf == kNoSwitch) continue;
    graph.top_lid = std::max(graph.top_lid, host.lid + ((1U << host.lmc) - 1));
    graph.endpoints.push_back(host);
  }
  return graph;
}

}  // namespace

Part part_at(const sm::Subnet& subnet, const Target& target) {
  const sm::Place place{subnet[target.node()].guid(),
                        target.port ? subnet[*target.port].number : PortNumber{0}};
  const bool is_cable = target.port && subnet[*target.port].linked();
  Part part{is_cable ? cable_name(subnet, *target.port) : name_of(subnet, place), place, {place}};
  if (target.nodes.size() > 1) part.name = std::string(text::server_name(part.name));
  for (const sm::NodeIndex node : target.nodes) {
    for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
      const sm::PortIndex port = subnet.port_at(node, number);
      if (subnet[port].linked() && target.port.value_or(port) == port)
        part.ends.insert({subnet.place(port), subnet.place(subnet[port].peer)});
    }
  }
  return part;
}

Part find_part(const sm::View& view, std::string_view text) {
  const Target target = find_target(view, text);
  if (target.port && !view.subnet()[*target.port].linked())
    throw Refusal("{} has no link; see `ibsmctl links`", view.subnet().name(*target.port));
  return part_at(view.subnet(), target);
}

Graph remainder(const Graph& graph, const Places& lost, std::optional<Guid> anchor) {
  Graph rest = graph;
  std::vector<SwitchIndex> lost_switches;
  for (const sm::Place place : lost) {
    const SwitchIndex at = routing::find_switch(rest, place.node);
    if (at == kNoSwitch) continue;
    if (place.port == 0) lost_switches.push_back(at);
    for (std::size_t port = 1; port < rest.switches[at].trunks.size(); ++port) {
      if (place.port == 0 || place.port == port) cut(rest, at, port);
    }
  }
  std::vector<SwitchIndex> island = find_islands(rest);
  for (const SwitchIndex at : lost_switches) island[at] = kNoSwitch;

  std::map<SwitchIndex, std::size_t> hosts_by_island;
  for (const routing::Endpoint& host : rest.endpoints) {
    if (host.is_host && island[host.leaf] != kNoSwitch) ++hosts_by_island[island[host.leaf]];
  }
  const auto largest =
      std::ranges::max_element(hosts_by_island, {}, [](const auto& entry) { return entry.second; });
  SwitchIndex kept = largest == hosts_by_island.end() ? kNoSwitch : largest->first;
  if (const SwitchIndex at = anchor ? routing::find_switch(rest, *anchor) : kNoSwitch; at != kNoSwitch)
    kept = island[at];
  return keep_island(std::move(rest), island, kept);
}

Hosts hosts_left(const sm::View& view, const routing::Graph& rest, const Places& lost) {
  Hosts hosts = present_hosts(view, rest);
  std::erase_if(hosts, [&](const routing::Endpoint& host) {
    return lost.contains({rest.switches[host.leaf].guid, host.leaf_port});
  });
  return hosts;
}

std::vector<sm::PortIndex> hosts_missing(const sm::Subnet& subnet, const Hosts& before, const Hosts& after) {
  Hosts missing;
  std::ranges::set_difference(before, after, std::back_inserter(missing), {}, &routing::Endpoint::lid,
                              &routing::Endpoint::lid);
  std::vector<sm::PortIndex> ports;
  for (const routing::Endpoint& host : missing) ports.push_back(subnet.find_endport(host.guid).value());
  return ports;
}

}  // namespace ibsmd::control
