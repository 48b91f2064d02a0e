#pragma once

// From what an administrator types to nodes and ports, and back.

#include "daemon/control/message.hpp"

namespace ibsmd::control {

// A node, or one of its ports.
struct Target {
  sm::NodeIndex node;
  std::optional<sm::PortIndex> port;     // given in brackets
  std::optional<sm::PortIndex> endport;  // the one whose LID or GUID named the node
};

// NODE or NODE[PORT], where NODE is a name, a description, the first word of either, a GUID or a LID.
// Throws Refusal unless exactly one node matches. It reads every name, so it is for jobs.
Target find_target(const sm::View& view, std::string_view text);
std::optional<Target> find_by_number(const sm::View& view, std::string_view text);
// Those of `node`, or all.
std::vector<sm::PortIndex> select_endports(const sm::View& view, const Text& node);

// Nothing if it is not in the subnet.
std::optional<sm::PortIndex> port_at(const sm::Subnet& subnet, sm::Place place);
// "leaf1", "leaf1[6]", or the same with a GUID if the node has gone.
std::string name_of(const sm::Subnet& subnet, sm::Place place);
// "leaf1[6] - spine1[2]"
std::string cable_name(const sm::Subnet& subnet, sm::PortIndex end);
json::object describe_end(const sm::Subnet& subnet, sm::PortIndex port);
// With its port GUID, by which partitions and groups know it.
json::object describe_member(const sm::Subnet& subnet, sm::PortIndex endport, std::string_view membership);

// Whether `text` has `part` in it, in either case.
bool mentions(std::string_view text, std::string_view part);

}  // namespace ibsmd::control
