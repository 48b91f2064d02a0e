#include "daemon/control/traffic.hpp"

#include <numeric>

#include "daemon/control/naming.hpp"
#include "sm/routing/tree_shape.hpp"

namespace ibsmd::control {
namespace {

using routing::Graph;
using routing::SwitchIndex;

std::map<SwitchIndex, std::uint64_t> count_by_leaf(const Hosts& hosts) {
  std::map<SwitchIndex, std::uint64_t> counts;
  for (const routing::Endpoint& host : hosts) ++counts[host.leaf];
  return counts;
}

// Calls visit(switch, port) for each trunk on the way, until that returns false. Another SM's routes may loop
// or lead nowhere.
template <class Visit>
void walk(const routing::Routes& routes, SwitchIndex at, const routing::Endpoint& to, Visit visit) {
  for (std::size_t hops = 0; at != to.leaf && hops < wire::DirectedPath::kMaxHops * 2; ++hops) {
    const PortNumber port = routes.tables[at]->at(to.lid.value);
    const std::vector<routing::Trunk>& trunks = routes.graph->switches[at].trunks;
    if (port >= trunks.size() || trunks[port].peer == routing::kNoSwitch || !visit(at, port)) return;
    at = trunks[port].peer;
  }
}

}  // namespace

Hosts present_hosts(const sm::View& view, const Graph& graph) {
  Hosts hosts = graph.endpoints;
  std::erase_if(hosts, [&](const routing::Endpoint& host) {
    return !host.is_host || !view.subnet().find_endport(host.guid);
  });
  // Neighbouring LIDs share the tables' cache lines.
  std::ranges::sort(hosts, {}, &routing::Endpoint::lid);
  return hosts;
}

std::map<Guid, int> tree_levels(const sm::View& view) {
  const Graph& graph = *view.routes()->graph;
  const auto tree = graph.switches.empty() ? std::nullopt : routing::recognise_tree(routing::Network(graph));
  std::map<Guid, int> levels;
  for (SwitchIndex at = 0; tree && tree->height > 1 && at < graph.switches.size(); ++at) {
    if (tree->levels[at] != routing::TreeShape::kAside) levels[graph.switches[at].guid] = tree->levels[at];
  }
  return levels;
}

Loads::Loads(const sm::View& view, const std::stop_token& stop)
    : Loads(view, present_hosts(view, *view.routes()->graph), stop) {}

Loads::Loads(const sm::View& view, const Hosts& hosts, const std::stop_token& stop)
    : subnet_(view.subnet()), by_port_(subnet_.port_slots()) {
  const routing::Routes& routes = *view.routes();
  const auto senders = count_by_leaf(hosts);
  std::vector<sm::NodeIndex> nodes;
  for (const routing::Switch& node : routes.graph->switches)
    nodes.push_back(subnet_.find_node(node.guid).value());
  for (const routing::Endpoint& host : hosts) {
    if (stop.stop_requested()) return;
    for (const auto& sender : senders) {
      walk(routes, sender.first, host, [&](SwitchIndex at, PortNumber port) {
        by_port_[subnet_.port_at(nodes[at], port).value] += sender.second;
        return true;
      });
    }
    by_port_[subnet_.port_at(nodes[host.leaf], host.leaf_port).value] = hosts.size() - 1;
    by_port_[subnet_.find_endport(host.guid)->value] = hosts.size() - 1;
  }
}

std::uint64_t Loads::on_cable(sm::PortIndex end) const {
  return subnet_[end].linked() ? by_port_[end.value] + by_port_[subnet_[end].peer.value] : 0;
}

std::uint64_t Loads::at(sm::Place place) const {
  const auto port = subnet_.find_port(place);
  if (!port) return 0;
  if (place.port != 0) return on_cable(*port);
  const auto ports = std::span(by_port_).subspan(port->value + 1, subnet_.node_of(*port).port_count());
  return std::reduce(ports.begin(), ports.end());
}

std::uint64_t count_moved_routes(const routing::Routes& before, const routing::Routes& after,
                                 const Hosts& hosts, const std::stop_token& stop) {
  const std::vector<SwitchIndex> old_index = routing::match_switches(*after.graph, *before.graph);
  const auto senders = count_by_leaf(hosts);
  std::uint64_t moved = 0;
  for (const routing::Endpoint& host : hosts) {
    if (stop.stop_requested()) break;
    for (const auto& sender : senders) {
      walk(after, sender.first, host, [&](SwitchIndex at, PortNumber port) {
        const bool is_same = before.tables[old_index[at]]->at(host.lid.value) == port;
        if (!is_same) moved += sender.second;
        return is_same;
      });
    }
  }
  return moved;
}

}  // namespace ibsmd::control
