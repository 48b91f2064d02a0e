#include "daemon/control/naming.hpp"

#include <fmt/format.h>

#include "vendor/text/hostlist.hpp"

namespace ibsmd::control {

void refuse_as_ambiguous(const sm::Subnet& subnet, std::string_view text,
                         const std::vector<sm::NodeIndex>& nodes) {
  constexpr std::size_t kMostCandidatesNamed = 4;
  std::vector<std::string> candidates;
  for (const sm::NodeIndex node : std::span(nodes).first(std::min(nodes.size(), kMostCandidatesNamed)))
    candidates.push_back(fmt::format("{} ({})", subnet[node].guid(), subnet.name(node)));
  throw Refusal("'{}' names {} nodes; give a GUID, such as {}", text, nodes.size(),
                fmt::join(candidates, " or "));
}

// Numbers come first, so that no description can hide a node.
std::optional<Target> find_node(const sm::View& view, const sm::Names& names, std::string_view text) {
  if (auto target = find_by_number(view, text)) return target;
  std::vector<sm::NodeIndex> nodes = names.find(text);
  if (nodes.empty()) return std::nullopt;
  if (nodes.size() > 1 && !names.are_one_server(nodes)) refuse_as_ambiguous(view.subnet(), text, nodes);
  return Target{std::move(nodes)};
}

std::optional<Target> find_by_number(const sm::View& view, std::string_view text) {
  const auto number = parse_number(text);
  if (!number) return std::nullopt;
  const sm::Subnet& subnet = view.subnet();
  auto port = *number <= kLastUnicastLid.value ? view.find_endport(lid_at(*number)) : std::nullopt;
  if (!port) port = subnet.find_endport(Guid(*number));
  if (port) return Target{.nodes = {subnet[*port].node}, .endport = port};
  const auto node = subnet.find_node(Guid(*number));
  return node ? std::optional(Target{{*node}}) : std::nullopt;
}

std::pair<std::string_view, std::optional<std::uint64_t>> split_port(std::string_view text) {
  const std::size_t bracket = text.rfind('[');
  if (bracket == std::string_view::npos || bracket == 0 || !text.ends_with(']')) return {text, std::nullopt};
  const auto number = parse_number(text.substr(bracket + 1, text.size() - bracket - 2));
  return {number ? text.substr(0, bracket) : text, number};
}

Target find_target(const sm::View& view, std::string_view text) {
  if (text.empty()) throw Refusal("a node's name is empty; give a name, a GUID or a LID");
  const sm::Subnet& subnet = view.subnet();
  const sm::Names names(subnet);
  const auto [name, number] = split_port(text);
  if (auto target = number ? find_node(view, names, name) : std::nullopt) {
    if (target->nodes.size() > 1) refuse_as_ambiguous(subnet, name, target->nodes);
    const PortNumber count = subnet[target->node()].port_count();
    if (*number == 0 || *number > count)
      throw Refusal("{} has no port {}; its ports are 1 to {}", subnet.name(target->node()), *number, count);
    target->port = subnet.port_at(target->node(), *number);
    return *target;
  }
  if (const auto target = find_node(view, names, text)) return *target;
  throw Refusal("no node has the name, GUID or LID '{}'; see `ibsmctl nodes`", text);
}

std::vector<sm::PortIndex> select_endports(const sm::View& view, const Text& node) {
  std::vector<sm::PortIndex> ports = view.endports();
  std::ranges::copy(view.virtual_endports(), std::back_inserter(ports));
  if (!node) return ports;
  const Target target = find_target(view, *node);
  std::erase_if(ports, [&](sm::PortIndex port) {
    if (target.endport && view.subnet().is_virtual(*target.endport)) return port != target.endport;
    return target.port ? view.subnet().physical_of(port) != view.subnet().endport_of(*target.port)
                       : !target.has(view.subnet()[port].node);
  });
  return ports;
}

std::vector<std::string> expand_hosts(std::string_view hostlist) {
  try {
    return text::expand_hostlist(hostlist);
  } catch (const std::invalid_argument& error) {
    throw Refusal("{}", error.what());
  }
}

std::vector<sm::NodeIndex> in_reading_order(const sm::Subnet& subnet) {
  std::vector<sm::NodeIndex> nodes = subnet.nodes();
  std::vector<std::string> names(subnet.node_slots());
  for (const sm::NodeIndex node : nodes) names[node.value] = subnet.name(node);
  std::ranges::stable_sort(nodes, [&](sm::NodeIndex one, sm::NodeIndex other) {
    if (subnet[one].is_switch() != subnet[other].is_switch()) return subnet[one].is_switch();
    return text::reads_before(names[one.value], names[other.value]);
  });
  return nodes;
}

std::string name_of(const sm::Subnet& subnet, sm::Place place) {
  const auto node = subnet.find_node(place.node);
  const std::string name = node ? subnet.name(*node) : text_of(place.node);
  return place.port == 0 ? name : fmt::format("{}[{}]", name, place.port);
}

std::string cable_name(const sm::Subnet& subnet, sm::PortIndex end) {
  return fmt::format("{} - {}", subnet.name(end), subnet.name(subnet[end].peer));
}

json::object describe_end(const sm::Subnet& subnet, sm::PortIndex port) {
  return {{"name", subnet.name(subnet[port].node)},
          {"guid", text_of(subnet.node_of(port).guid())},
          {"port", subnet[port].number}};
}

json::object describe_member(const sm::Subnet& subnet, sm::PortIndex endport, std::string_view membership) {
  json::object member = describe_end(subnet, endport);
  member["port_guid"] = text_of(subnet[endport].guid);
  member["membership"] = membership;
  member["virtual"] = subnet.is_virtual(endport);
  return member;
}

std::string_view name_of(wire::PortState state) {
  constexpr std::array<std::string_view, 6> kNames{"unknown", "Down",   "Init",
                                                   "Armed",   "Active", "ActiveDefer"};
  const auto code = static_cast<std::size_t>(state);
  return kNames.at(code < kNames.size() ? code : 0);
}

bool mentions(std::string_view text, std::string_view part) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return part.empty() || !std::ranges::search(text, part, {}, lower, lower).empty();
}

}  // namespace ibsmd::control
