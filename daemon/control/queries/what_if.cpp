#include <fmt/format.h>

#include "daemon/control/outage.hpp"
#include "daemon/control/running.hpp"
#include "sm/routing/engines/balancer.hpp"
#include "sm/routing/engines/estimates.hpp"
#include "sm/routing/repair/repair_state.hpp"
#include "sm/routing/router.hpp"

namespace ibsmd::control {
namespace {

// The switch through which this SM manages the subnet. Nothing if it would be cut off from that.
std::optional<Guid> own_switch(const sm::Subnet& subnet, const Places& lost) {
  const sm::PortIndex local = subnet.local_port();
  if (lost.contains(subnet.place(local))) return std::nullopt;
  return subnet.node_of(subnet[local].linked() ? subnet[local].peer : local).guid();
}

double share_of_bandwidth(const routing::Routes& routes) {
  return routing::estimate_share(*routes.repair_state->network,
                                 routing::LftBuilder(*routes.graph, routes.tables));
}

std::uint64_t trunk_gbps(const routing::Graph& graph) {
  std::uint64_t both_ways = 0;
  for (const routing::Switch& node : graph.switches) {
    for (const routing::Trunk& trunk : node.trunks) both_ways += trunk.gbps;
  }
  return both_ways / 2;
}

std::size_t count_changed_entries(const routing::Routes& before, const routing::Routes& after) {
  const std::vector<routing::SwitchIndex> old_index = routing::match_switches(*after.graph, *before.graph);
  std::size_t changed = 0;
  for (std::size_t at = 0; at < old_index.size(); ++at) {
    const routing::Table& old_table = *before.tables[old_index[at]];
    const routing::Table& table = *after.tables[at];
    for (std::size_t lid = 0; lid < std::min(table.size(), old_table.size()); ++lid)
      changed += table[lid] != kNoRoute && table[lid] != old_table[lid] ? 1 : 0;
  }
  return changed;
}

void predict_routes(const routing::Routes& before, const routing::Routes& after, const Hosts& hosts,
                    const std::stop_token& stop, json::object& result) {
  result["routes_moved"] = count_moved_routes(before, after, hosts, stop);
  result["table_entries_changed"] = count_changed_entries(before, after);
  if (hosts.size() < 2) return;
  result["bandwidth_share_before"] = share_of_bandwidth(before);
  result["bandwidth_share_after"] = share_of_bandwidth(after);
}

// It gives the router what a sweep would give it after the fault, so the answer is exact.
json::object what_if(const Snapshot& now, const command::WhatIf& request, const std::stop_token& stop) {
  const sm::Subnet& subnet = now.subnet();
  const std::shared_ptr<const routing::Routes>& routes = now.view->routes();
  if (routes->graph->switches.empty()) throw Refusal("this subnet has no switch, and so no routes to move");
  const Part part = find_part(*now.view, request.target);
  const std::optional<Guid> anchor = own_switch(subnet, part.ends);
  const auto rest = std::make_shared<const routing::Graph>(remainder(*routes->graph, part.ends, anchor));
  const Hosts hosts = hosts_left(*now.view, *rest, part.ends);

  json::array cut_off;
  for (const sm::PortIndex port : hosts_missing(subnet, present_hosts(*now.view, *routes->graph), hosts))
    cut_off.push_back(describe_end(subnet, port));
  json::object result{{"target", part.name},
                      {"hosts_cut_off", std::move(cut_off)},
                      {"cuts_off_this_sm", !anchor},
                      {"switches_lost", routes->graph->switches.size() - rest->switches.size()},
                      {"routes", hosts.size() * (hosts.size() - 1)},
                      {"routes_moved", 0},
                      {"table_entries_changed", 0},
                      {"trunk_gbps_before", trunk_gbps(*routes->graph)},
                      {"trunk_gbps_after", trunk_gbps(*rest)},
                      {"bandwidth_share_before", nullptr},
                      {"bandwidth_share_after", nullptr}};
  if (rest->switches.empty()) return result;
  const routing::Outcome outcome = routing::route(rest, routes->repair_state->options, routes, stop);
  if (!outcome.routes)
    throw Refusal("without {}, no routes could be found: {}", part.name, fmt::join(outcome.warnings, "; "));
  predict_routes(*routes, *outcome.routes, hosts, stop, result);
  return result;
}

}  // namespace

Running command::WhatIf::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, what_if, Effort::kHeavy);
}

}  // namespace ibsmd::control
