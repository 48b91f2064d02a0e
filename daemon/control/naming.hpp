#pragma once

// From what an administrator types to nodes and ports, and back.

#include "daemon/control/message.hpp"
#include "sm/subnet/names.hpp"

namespace ibsmd::control {

// A node, one of its ports, or a server.
struct Target {
  sm::NodeIndex node() const { return nodes.front(); }
  bool has(sm::NodeIndex one) const { return std::ranges::count(nodes, one) != 0; }

  std::vector<sm::NodeIndex> nodes;      // several for a server
  std::optional<sm::PortIndex> port;     // given in brackets
  std::optional<sm::PortIndex> endport;  // the one whose LID or GUID named the node
};

// NODE or NODE[PORT], where NODE is any name that it answers to, a GUID or a LID.
// Throws Refusal unless exactly one node or server matches. It reads every name, so it is for jobs.
Target find_target(const sm::View& view, std::string_view text);
std::optional<Target> find_by_number(const sm::View& view, std::string_view text);
// The same for a name alone. Nothing if no node has it.
std::optional<Target> find_node(const sm::View& view, const sm::Names& names, std::string_view text);
[[noreturn]] void refuse_as_ambiguous(const sm::Subnet& subnet, std::string_view text,
                                      const std::vector<sm::NodeIndex>& nodes);
// Those of `node`, or all. Virtual ones too.
std::vector<sm::PortIndex> select_endports(const sm::View& view, const Text& node);

// "NODE[PORT]" as its two parts. Anything else is all name.
std::pair<std::string_view, std::optional<std::uint64_t>> split_port(std::string_view text);
// Throws Refusal.
std::vector<std::string> expand_hosts(std::string_view hostlist);
// Switches first, and leaf2 before leaf10.
std::vector<sm::NodeIndex> in_reading_order(const sm::Subnet& subnet);

// "leaf1", "leaf1[6]", or the same with a GUID if the node has gone.
std::string name_of(const sm::Subnet& subnet, sm::Place place);
std::string_view name_of(wire::PortState state);
// "leaf1[6] - spine1[2]"
std::string cable_name(const sm::Subnet& subnet, sm::PortIndex end);
json::object describe_end(const sm::Subnet& subnet, sm::PortIndex port);
// With its port GUID, by which partitions and groups know it.
json::object describe_member(const sm::Subnet& subnet, sm::PortIndex endport, std::string_view membership);

// Whether `text` has `part` in it, in either case.
bool mentions(std::string_view text, std::string_view part);

}  // namespace ibsmd::control
