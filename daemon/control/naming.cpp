#include "daemon/control/naming.hpp"

#include <fmt/format.h>

namespace ibsmd::control {
namespace {

constexpr std::size_t kMostCandidatesNamed = 4;

// Numbers come first, so that no description can hide a node.
std::optional<Target> find_node(const sm::View& view, std::string_view text) {
  if (const auto target = find_by_number(view, text)) return target;
  const sm::Subnet& subnet = view.subnet();
  std::array<std::vector<sm::NodeIndex>, 3> by_closeness;
  for (const sm::NodeIndex node : subnet.nodes()) {
    const std::string name = subnet.name(node);
    if (name == text) by_closeness[0].push_back(node);
    if (subnet[node].description.printable() == text) by_closeness[1].push_back(node);
    if (name.substr(0, name.find(' ')) == text) by_closeness[2].push_back(node);
  }
  for (const std::vector<sm::NodeIndex>& nodes : by_closeness) {
    if (nodes.size() == 1) return Target{nodes.front()};
    if (nodes.empty()) continue;
    std::vector<std::string> candidates;
    for (const sm::NodeIndex node : std::span(nodes).first(std::min(nodes.size(), kMostCandidatesNamed)))
      candidates.push_back(fmt::format("{} ({})", subnet[node].guid(), subnet.name(node)));
    throw Refusal("'{}' names {} nodes; give a GUID, such as {}", text, nodes.size(),
                  fmt::join(candidates, " or "));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Target> find_by_number(const sm::View& view, std::string_view text) {
  const auto number = parse_number(text);
  if (!number) return std::nullopt;
  const sm::Subnet& subnet = view.subnet();
  auto port = *number <= kLastUnicastLid.value ? view.find_endport(lid_at(*number)) : std::nullopt;
  if (!port) port = subnet.find_endport(Guid(*number));
  if (port) return Target{.node = subnet[*port].node, .endport = port};
  const auto node = subnet.find_node(Guid(*number));
  return node ? std::optional(Target{*node}) : std::nullopt;
}

Target find_target(const sm::View& view, std::string_view text) {
  if (text.empty()) throw Refusal("a node's name is empty; give a name, a GUID or a LID");
  const std::size_t bracket = text.rfind('[');
  if (bracket != std::string_view::npos && bracket != 0 && text.ends_with(']')) {
    const auto number = parse_number(text.substr(bracket + 1, text.size() - bracket - 2));
    if (auto target = number ? find_node(view, text.substr(0, bracket)) : std::nullopt) {
      const PortNumber count = view.subnet()[target->node].port_count();
      if (*number == 0 || *number > count)
        throw Refusal("{} has no port {}; its ports are 1 to {}", view.subnet().name(target->node), *number,
                      count);
      target->port = view.subnet().port_at(target->node, *number);
      return *target;
    }
  }
  if (const auto target = find_node(view, text)) return *target;
  throw Refusal("no node has the name, GUID or LID '{}'; see `ibsmctl nodes`", text);
}

std::vector<sm::PortIndex> select_endports(const sm::View& view, const Text& node) {
  std::vector<sm::PortIndex> ports = view.endports();
  if (!node) return ports;
  const Target target = find_target(view, *node);
  std::erase_if(ports, [&](sm::PortIndex port) {
    return target.port ? port != view.subnet().endport_of(*target.port)
                       : view.subnet()[port].node != target.node;
  });
  return ports;
}

std::optional<sm::PortIndex> port_at(const sm::Subnet& subnet, sm::Place place) {
  const auto node = subnet.find_node(place.node);
  if (!node || place.port > subnet[*node].port_count()) return std::nullopt;
  return subnet.port_at(*node, place.port);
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
  return member;
}

bool mentions(std::string_view text, std::string_view part) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return part.empty() || !std::ranges::search(text, part, {}, lower, lower).empty();
}

}  // namespace ibsmd::control
