// what-if, drain and undrain: taking a cable or a switch out of service.

#include <fmt/format.h>

#include "daemon/control/commands.hpp"
#include "daemon/control/naming.hpp"
#include "daemon/control/traffic.hpp"
#include "sm/routing/balancer.hpp"
#include "sm/routing/memory.hpp"
#include "sm/routing/router.hpp"

namespace ibsmd::control {
namespace {

using Places = std::set<sm::Place>;

constexpr std::size_t kMostHostsNamed = 3;

// A cable, a switch or a host.
struct Part {
  std::string name;
  sm::Place place;
  Places ends;  // the place, and both ends of each of its cables
};

Part part_at(const sm::Subnet& subnet, const Target& target) {
  const sm::Place place{subnet[target.node].guid(),
                        target.port ? subnet[*target.port].number : PortNumber{0}};
  const bool is_cable = target.port && subnet[*target.port].linked();
  Part part{is_cable ? cable_name(subnet, *target.port) : name_of(subnet, place), place, {place}};
  for (std::size_t number = 1; number <= subnet[target.node].port_count(); ++number) {
    const sm::PortIndex port = subnet.port_at(target.node, number);
    if (subnet[port].linked() && target.port.value_or(port) == port)
      part.ends.insert({place_of(subnet, port), place_of(subnet, subnet[port].peer)});
  }
  return part;
}

Part find_part(const sm::View& view, std::string_view text) {
  const Target target = find_target(view, text);
  if (target.port && !view.subnet()[*target.port].linked())
    throw Refusal("{} has no link; see `ibsmctl links`", view.subnet().name(*target.port));
  return part_at(view.subnet(), target);
}

Hosts hosts_left(const sm::View& view, const routing::Graph& rest, const Places& lost) {
  Hosts hosts = present_hosts(view, rest);
  std::erase_if(hosts, [&](const routing::Endpoint& host) {
    return lost.contains({rest.switches[host.leaf].guid, host.leaf_port});
  });
  return hosts;
}

// Both lists are in order of LID.
std::vector<sm::PortIndex> hosts_missing(const sm::Subnet& subnet, const Hosts& before, const Hosts& after) {
  Hosts missing;
  std::ranges::set_difference(before, after, std::back_inserter(missing), {}, &routing::Endpoint::lid,
                              &routing::Endpoint::lid);
  std::vector<sm::PortIndex> ports;
  for (const routing::Endpoint& host : missing) ports.push_back(subnet.find_endport(host.guid).value());
  return ports;
}

// The switch through which this SM manages the subnet. Nothing if it would be cut off from that.
std::optional<Guid> own_switch(const sm::Subnet& subnet, const Places& lost) {
  const sm::PortIndex local = subnet.local_port();
  if (lost.contains(place_of(subnet, local))) return std::nullopt;
  return subnet.node_of(subnet[local].linked() ? subnet[local].peer : local).guid();
}

double share_of_bandwidth(const routing::Routes& routes) {
  return routing::estimate_share(*routes.memory->network, routing::Draft(*routes.graph, routes.tables));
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

// Nothing drained may be the last way to a host, since routes would go on using it.
void check_drain(const Snapshot& now, const Part& part) {
  const routing::Graph& graph = *now.view->routes()->graph;
  Places lost = now.drained;
  const Hosts before = present_hosts(*now.view, remainder(graph, lost, std::nullopt));
  lost.insert(part.ends.begin(), part.ends.end());
  const auto cut_off =
      hosts_missing(now.subnet(), before, hosts_left(*now.view, remainder(graph, lost, std::nullopt), lost));
  if (cut_off.empty()) {
    if (routing::find_switch(graph, part.place.node) != routing::kNoSwitch) return;
    throw Refusal("{} cannot be drained; give a switch, or a cable between switches", part.name);
  }
  std::vector<std::string> names;
  for (const sm::PortIndex port : std::span(cut_off).first(std::min(cut_off.size(), kMostHostsNamed)))
    names.push_back(now.subnet().name(port));
  throw Refusal(
      "draining {} would cut off {}{}; {}", part.name, fmt::join(names, ", "),
      cut_off.size() > names.size() ? fmt::format(" and {} more", cut_off.size() - names.size()) : "",
      now.drained.empty() ? "nothing was changed"
                          : "nothing was changed, and `ibsmctl status` lists what is drained already");
}

Part add_drain(const Snapshot& now, const Request& request, Places& drained) {
  Part part = find_part(*now.view, request["target"]);
  check_drain(now, part);
  const auto is_other_end = [&](sm::Place end) { return part.place.port != 0 && drained.contains(end); };
  if (std::ranges::none_of(part.ends, is_other_end)) drained.insert(part.place);
  return part;
}

Part remove_drain(const Snapshot& now, const Request& request, Places& drained) {
  // By the name that status gives it, which serves even if the switch has gone.
  for (const sm::Place place : now.drained) {
    if (now.subnet().find_node(place.node) || name_of(now.subnet(), place) != request["target"]) continue;
    drained.erase(place);
    return {request["target"], place};
  }
  Part part = part_at(now.subnet(), find_target(*now.view, request["target"]));
  const auto is_meant = [&](sm::Place place) {
    return part.place.port == 0 ? place == part.place : part.ends.contains(place);
  };
  if (std::erase_if(drained, is_meant) == 0)
    throw Refusal("{} is not drained; `ibsmctl status` lists what is", part.name);
  return part;
}

using DrainEdit = Part (*)(const Snapshot&, const Request&, Places&);

vendor::Task<Reply> change_drains(Controller& controller, Request request, std::string_view kind,
                                  DrainEdit edit) {
  daemon::Daemon& daemon = controller.daemon();
  const Snapshot before(controller);
  Places drained = before.drained;
  Part part;
  const auto decide = [&](const std::stop_token&) {
    part = edit(before, request, drained);
    return Reply();
  };
  vendor::Task<Reply> decision = controller.beside_reactor(decide);
  if (const Reply refusal = co_await decision; !refusal.empty()) co_return refusal;
  // Two drains that are each harmless may not be so together.
  if (daemon.manager().state() != wire::SmState::kMaster || daemon.memory().drained != before.drained)
    co_return failure("another drain or a handover came in between, and nothing was changed; try again");

  controller.announce(kind, fmt::format("{}ed {}", kind, part.name));
  vendor::Task<> storing = daemon.set_drained(drained);
  const std::optional<Reply> refusal =
      co_await demand_sweep(controller, sm::SubnetManager::Demand::kProgramming);
  json::object result;
  if (!refusal) result["sweep"] = describe_last_sweep(controller);
  const std::shared_ptr<const sm::View> view = daemon.manager().view();
  co_await storing;
  if (refusal) co_return *refusal;

  result["target"] = part.name;
  const auto count = [&](const std::stop_token& stop) {
    const std::uint64_t routes = Loads(*view, stop).at(part.place);
    if (routes != 0 && edit == add_drain) {
      throw Refusal(
          "{} is marked as drained, but {} routes between hosts still use it; see `ibsmctl problems`",
          part.name, routes);
    }
    result["routes"] = routes;
    return success(result);
  };
  vendor::Task<Reply> counting = controller.beside_reactor(count);
  co_return co_await counting;
}

}  // namespace

// It gives the router what a sweep would give it after the fault, so the answer is exact.
json::object what_if(const Snapshot& now, const Request& request, const std::stop_token& stop) {
  const sm::Subnet& subnet = now.subnet();
  const std::shared_ptr<const routing::Routes>& routes = now.view->routes();
  if (routes->graph->switches.empty()) throw Refusal("this subnet has no switch, and so no routes to move");
  const Part part = find_part(*now.view, request["target"]);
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
  const routing::Outcome outcome = routing::route(rest, routes->memory->options, routes, stop);
  if (!outcome.routes)
    throw Refusal("without {}, no routes could be found: {}", part.name, fmt::join(outcome.warnings, "; "));
  predict_routes(*routes, *outcome.routes, hosts, stop, result);
  return result;
}

vendor::Task<Reply> drain(Controller& controller, Request request) {
  return change_drains(controller, std::move(request), "drain", add_drain);
}

vendor::Task<Reply> undrain(Controller& controller, Request request) {
  return change_drains(controller, std::move(request), "undrain", remove_drain);
}

}  // namespace ibsmd::control
