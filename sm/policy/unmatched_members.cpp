#include "sm/policy/unmatched_members.hpp"

#include <deque>

#include <fmt/ranges.h>

#include "sm/policy/selector_index.hpp"

namespace ibsmd::sm {
namespace {

struct WrittenMember {
  PKey partition;
  std::string text;
  config::PortSelector selector;
};

std::deque<WrittenMember> one_by_one(const std::vector<config::Partition>& partitions) {
  std::deque<WrittenMember> all;
  for (const config::Partition& partition : partitions) {
    for (const config::PartitionMembers& members : partition.members) {
      const config::PortSelector& ports = members.ports;
      for (const Guid guid : ports.guids)
        all.push_back({partition.key, fmt::format("{}", guid), {.guids = {guid}}});
      for (const config::GuidRange& range : ports.guid_ranges)
        all.push_back(
            {partition.key, fmt::format("{}-{}", range.first, range.last), {.guid_ranges = {range}}});
      for (const std::string& pattern : ports.descriptions)
        all.push_back({partition.key, pattern, {.descriptions = {pattern}}});
    }
  }
  return all;
}

std::vector<Guid> port_guids_of(const Subnet& subnet, NodeIndex node) {
  std::vector<Guid> guids;
  for (std::size_t number = 0; number <= subnet[node].port_count(); ++number) {
    if (const Port& port = subnet[subnet.port_at(node, number)]; port.is_endport())
      guids.push_back(port.guid);
  }
  return guids;
}

}  // namespace

std::map<PKey, std::vector<std::string>> unmatched_members(const std::vector<config::Partition>& partitions,
                                                           const Subnet& subnet) {
  const std::deque<WrittenMember> members = one_by_one(partitions);
  std::vector<const config::PortSelector*> selectors;
  selectors.reserve(members.size());
  for (const WrittenMember& member : members) selectors.push_back(&member.selector);
  const SelectorIndex index(selectors);
  std::vector<bool> is_matched(members.size());
  for (const PortIndex port : subnet.endports()) {
    for (const SelectorIndex::Id id : index.matches(PortTraits::of(subnet, port))) is_matched[id] = true;
  }
  for (const auto& [physical, ports] : subnet.virtual_ports()) {
    for (const VirtualPort& port : ports) {
      for (const SelectorIndex::Id id : index.matches({port.guid()})) is_matched[id] = true;
    }
  }
  std::map<PKey, std::vector<std::string>> unmatched;
  for (std::size_t id = 0; id < members.size(); ++id) {
    if (!is_matched[id]) unmatched[members[id].partition].push_back(members[id].text);
  }
  return unmatched;
}

std::vector<std::string> misplaced_node_guids(const std::vector<config::Partition>& partitions,
                                              const Subnet& subnet) {
  std::vector<std::string> complaints;
  for (const config::Partition& partition : partitions) {
    for (const config::PartitionMembers& members : partition.members) {
      for (const Guid guid : members.ports.guids) {
        const auto node = subnet.find_endport(guid) ? std::nullopt : subnet.find_node(guid);
        if (!node) continue;
        complaints.push_back(fmt::format(
            "partition {} lists {}, which is the node GUID of {} and makes no port a member; write its port "
            "GUID, {}",
            name_of(partition), guid, subnet.name(*node), fmt::join(port_guids_of(subnet, *node), " or ")));
      }
    }
  }
  return complaints;
}

std::string name_of(const config::Partition& partition) {
  const std::string name = wire::NodeDescription::of(partition.name).printable();
  return name.empty() ? fmt::format("{}", partition.key) : fmt::format("{} ({})", name, partition.key);
}

}  // namespace ibsmd::sm
