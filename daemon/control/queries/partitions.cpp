#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"
#include "sm/policy/unmatched_members.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::control {
namespace {

using PartitionNames = std::map<PKey, std::string>;

json::object describe_partition(const sm::Subnet& subnet, PKey key, const std::string& name,
                                const std::vector<sm::PortIndex>& members, bool with_members) {
  const auto is_full = [&](sm::PortIndex port) { return sm::is_full_member(subnet[port], key); };
  const std::size_t full = std::ranges::count_if(members, is_full);
  json::object partition{{"pkey", text_of(key)},
                         {"name", name},
                         {"full_members", full},
                         {"limited_members", members.size() - full}};
  if (!with_members) return partition;
  json::array& listed = partition["members"].emplace_array();
  for (const sm::PortIndex port : members)
    listed.push_back(describe_member(subnet, port, is_full(port) ? "full" : "limited"));
  return partition;
}

// By what the ports' tables hold, which is what counts.
json::object describe_partitions(const sm::View& view, const std::vector<config::Partition>& configured,
                                 const command::Partitions& request) {
  const sm::Subnet& subnet = view.subnet();
  PartitionNames names{{partition_of(kDefaultPKey), "Default"}};
  for (const config::Partition& partition : configured) names[partition.key] = printable(partition.name);
  auto unmatched = sm::unmatched_members(configured, subnet);
  std::map<PKey, std::vector<sm::PortIndex>> members;
  for (const sm::PortIndex port : select_endports(view, std::nullopt)) {
    for (const PKey key : subnet[port].pkeys ? *subnet[port].pkeys : sm::PKeyTable()) {
      if (partition_of(key) == PKey()) continue;
      names.try_emplace(partition_of(key));
      std::vector<sm::PortIndex>& ports = members[partition_of(key)];
      if (ports.empty() || ports.back() != port) ports.push_back(port);
    }
  }
  const std::vector<sm::PortIndex> asked = select_endports(view, request.node);
  const std::string wanted = request.partition.value_or("");
  json::array partitions;
  for (const auto& [key, name] : names) {
    const auto is_member = [&subnet, partition = key](sm::PortIndex port) {
      return sm::is_member(subnet[port], partition);
    };
    const auto number = parse_number(wanted);
    const bool is_wanted =
        wanted.empty() || wanted == name || number == key.value || number == as_full_member(key).value;
    if (!is_wanted || (request.node && std::ranges::none_of(asked, is_member))) continue;
    json::object partition = describe_partition(subnet, key, name, members[key], !wanted.empty());
    json::array& in_vain = partition["unmatched"].emplace_array();
    for (const std::string& member : unmatched[key]) in_vain.emplace_back(printable(member));
    partitions.push_back(std::move(partition));
  }
  if (partitions.empty() && !wanted.empty() && !request.node)
    throw Refusal("no partition has the name or P_Key '{}'; see `ibsmctl partitions`", wanted);
  return wrapped("partitions", std::move(partitions));
}

}  // namespace

Running command::Partitions::run(Controller& controller) const {
  const auto configured =
      controller.daemon().config().partitions.list.value_or(std::vector<config::Partition>());
  return controller.beside_reactor(
      [view = controller.daemon().manager().view(), configured, request = *this](const std::stop_token&) {
        return success(describe_partitions(*view, configured, request));
      });
}

}  // namespace ibsmd::control
