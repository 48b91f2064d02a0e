// nodes, links and the map, which is both.

#include "daemon/control/flow.hpp"
#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"
#include "daemon/control/traffic.hpp"

namespace ibsmd::control {
namespace {

std::string_view type_of(const sm::Node& node) {
  if (node.is_switch()) return "switch";
  if (node.is_router()) return "router";
  return node.is_aggregation_node() ? "embedded" : "host";
}

json::value server_of(std::string_view name, bool is_host) {
  const std::string_view server = is_host ? text::server_name(name) : "";
  return server.empty() ? json::value() : json::value(server);
}

json::object describe_node(const Snapshot& now, sm::NodeIndex index, const std::map<Guid, int>& levels) {
  const sm::Subnet& subnet = now.subnet();
  const sm::Node& node = subnet[index];
  json::array lids;
  json::array port_guids;
  std::size_t links = 0;
  for (std::size_t number = 0; number <= node.port_count(); ++number) {
    const sm::Port& port = subnet[subnet.port_at(index, number)];
    if (port.linked()) ++links;
    if (!port.is_endport()) continue;
    lids.emplace_back(port.lid.value);
    port_guids.emplace_back(text_of(port.guid));
  }
  const std::string name = subnet.name(index);
  const std::string_view type = type_of(node);
  const auto level = levels.find(node.guid());
  return {{"name", name},
          {"short_name", text::short_name(name)},
          {"server", server_of(name, type == "host")},
          {"level", level == levels.end() ? json::value() : json::value(level->second)},
          {"description", node.description.printable()},
          {"type", type},
          {"guid", text_of(node.guid())},
          {"port_guids", std::move(port_guids)},
          {"lids", std::move(lids)},
          {"ports", node.port_count()},
          {"links", links},
          {"drained", now.drained.contains({node.guid(), 0})}};
}

bool covers(const std::set<sm::Place>& places, const sm::Subnet& subnet, sm::PortIndex end) {
  return std::ranges::any_of(std::array{end, subnet[end].peer}, [&](sm::PortIndex port) {
    return places.contains(subnet.place(port)) || places.contains({subnet.node_of(port).guid(), 0});
  });
}

std::string_view state_of_link(const Snapshot& now, sm::PortIndex end) {
  const sm::Subnet& subnet = now.subnet();
  if (std::min(subnet[end].state(), subnet[subnet[end].peer].state()) != wire::PortState::kActive)
    return "inactive";
  if (covers(now.drained, subnet, end)) return "drained";
  return covers(now.held_down, subnet, end) ? "held_down" : "active";
}

json::object describe_link(const Snapshot& now, sm::PortIndex end, const Loads& loads, json::array problems) {
  const sm::Subnet& subnet = now.subnet();
  json::array ends;
  for (const sm::PortIndex port : {end, subnet[end].peer}) ends.push_back(describe_end(subnet, port));
  const Flow out = flow_out_of(now, end);
  const Flow back = flow_out_of(now, subnet[end].peer);
  return {{"ends", std::move(ends)},
          {"speed", subnet.speed_text(end)},
          {"gbps", in_gbps(subnet[end].rate)},
          {"state", state_of_link(now, end)},
          {"routes", loads.on_cable(end)},
          {"problems", std::move(problems)},
          {"utilisation", or_null(std::max(out.utilisation, back.utilisation))},
          {"wait_per_second", or_null(std::max(out.wait_per_second, back.wait_per_second))},
          {"congested", out.is_congested || back.is_congested}};
}

// One end of each cable that the request names, or of all.
std::vector<sm::PortIndex> select_cables(const Snapshot& now, const command::Links& request) {
  const sm::Subnet& subnet = now.subnet();
  const bool is_by_node = request.node.has_value();
  const Target target = request.node ? find_target(*now.view, *request.node) : Target();
  std::vector<bool> is_listed(subnet.port_slots());
  std::vector<sm::PortIndex> ends;
  for (const sm::NodeIndex node : is_by_node ? target.nodes : in_reading_order(subnet)) {
    for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
      const sm::PortIndex port = subnet.port_at(node, number);
      if (!subnet[port].linked() || is_listed[port.value] || target.port.value_or(port) != port) continue;
      if (request.trunks && !subnet.is_trunk(port)) continue;
      is_listed[subnet[port].peer.value] = true;
      ends.push_back(port);
    }
  }
  return ends;
}

json::object list_nodes(const Snapshot& now, const command::Nodes& request, const std::stop_token& /*stop*/) {
  const sm::Subnet& subnet = now.subnet();
  const std::string filter = request.filter.value_or("");
  const auto numbered = find_by_number(*now.view, filter);
  const bool wants_switches = request.switches || !request.hosts;
  const bool wants_hosts = request.hosts || !request.switches;
  const std::map<Guid, int> levels = tree_levels(*now.view);
  json::array nodes;
  for (const sm::NodeIndex node : in_reading_order(subnet)) {
    const bool matches = numbered ? numbered->node() == node
                                  : mentions(subnet.name(node), filter) ||
                                        mentions(subnet[node].description.printable(), filter);
    if (matches && (subnet[node].is_switch() ? wants_switches : wants_hosts))
      nodes.push_back(describe_node(now, node, levels));
  }
  return wrapped("nodes", std::move(nodes));
}

json::object list_links(const Snapshot& now, const command::Links& request, const std::stop_token& stop) {
  const std::vector<sm::PortIndex> ends = select_cables(now, request);
  std::map<sm::Place, json::array> problems;
  for (const Problem& problem : now.problems) {
    for (const sm::Place end : problem.ends) problems[end].emplace_back(problem.kind);
  }
  const Loads loads(*now.view, stop);
  json::array links;
  for (const sm::PortIndex end : ends) {
    const auto found = problems.find(now.subnet().place(end));
    if (request.problems && found == problems.end() && state_of_link(now, end) == "active") continue;
    links.push_back(describe_link(now, end, loads, found == problems.end() ? json::array() : found->second));
  }
  return wrapped("links", std::move(links));
}

void add_what_is_missing(const Snapshot& now, json::object& map) {
  const sm::Baseline baseline = now.baseline.decode();
  const sm::Wiring& known = baseline.wiring;
  std::map<std::uint32_t, WallTime> gone_nodes;
  json::array links;
  for (const sm::Wiring::Cable& cable : known.cables) {
    if (known.is_laid(cable, now.subnet())) continue;
    const WallTime since = baseline.gone_since(known.place(cable.ends[0])).value_or(now.time);
    json::array ends;
    for (const sm::Wiring::End end : cable.ends) {
      const sm::Wiring::Node& node = known.node_of(end);
      ends.push_back(json::object{{"name", node.name}, {"guid", text_of(node.guid)}, {"port", end.port}});
      if (!now.subnet().find_node(node.guid)) gone_nodes[end.node] = std::max(gone_nodes[end.node], since);
    }
    links.push_back(
        json::object{{"ends", ends}, {"gbps", in_gbps(cable.speed.rate)}, {"since", time_text(since)}});
  }
  map["missing_links"] = std::move(links);
  json::array& nodes = map["missing_nodes"].emplace_array();
  for (const auto& [index, since] : gone_nodes) {
    const sm::Wiring::Node& node = known.nodes[index];
    nodes.push_back(json::object{{"name", node.name},
                                 {"short_name", text::short_name(node.name)},
                                 {"server", server_of(node.name, !node.is_switch)},
                                 {"guid", text_of(node.guid)},
                                 {"type", node.is_switch ? "switch" : "host"},
                                 {"since", time_text(since)}});
  }
}

json::object describe_map(const Snapshot& now, const command::Map& /*request*/, const std::stop_token& stop) {
  json::object map{{"time", time_text(now.time)},
                   {"master", now.master},
                   {"topology", now.view->routes()->topology},
                   {"subnet", describe_size(now.subnet())}};
  map["nodes"] = std::move(list_nodes(now, {}, stop)["nodes"]);
  map["links"] = std::move(list_links(now, {}, stop)["links"]);
  add_what_is_missing(now, map);
  json::array& problems = map["problems"].emplace_array();
  for (const Problem& problem : now.problems) problems.push_back(describe(problem));
  return map;
}

}  // namespace

Running command::Nodes::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, list_nodes, Effort::kLight);
}

Running command::Links::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, list_links, Effort::kHeavy);
}

Running command::Map::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, describe_map, Effort::kHeavy);
}

}  // namespace ibsmd::control
