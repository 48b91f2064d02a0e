// partitions and groups.

#include "daemon/control/commands.hpp"
#include "daemon/control/naming.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::control {
namespace {

using PartitionNames = std::map<PKey, std::string>;
using wire::McMemberRecord;

// Those of the node that the request names, or all.
std::vector<sm::PortIndex> select_endports(const sm::View& view, const Request& request) {
  std::vector<sm::PortIndex> ports = view.endports();
  if (!request.has("node")) return ports;
  const Target target = find_target(view, request["node"]);
  std::erase_if(ports, [&](sm::PortIndex port) {
    return target.port ? port != view.subnet().endport_of(*target.port)
                       : view.subnet()[port].node != target.node;
  });
  return ports;
}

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
  for (const sm::PortIndex port : members) {
    json::object member = describe_end(subnet, port);
    member["membership"] = is_full(port) ? "full" : "limited";
    listed.push_back(std::move(member));
  }
  return partition;
}

// By what the ports' tables hold, which is what counts.
json::object describe_partitions(const sm::View& view, PartitionNames names, const Request& request) {
  const sm::Subnet& subnet = view.subnet();
  std::map<PKey, std::vector<sm::PortIndex>> members;
  for (const sm::PortIndex port : view.endports()) {
    for (const PKey key : subnet[port].pkeys ? *subnet[port].pkeys : sm::PKeyTable()) {
      if (partition_of(key) == PKey()) continue;
      names.try_emplace(partition_of(key));
      std::vector<sm::PortIndex>& ports = members[partition_of(key)];
      if (ports.empty() || ports.back() != port) ports.push_back(port);
    }
  }
  const std::vector<sm::PortIndex> asked = select_endports(view, request);
  const std::string wanted = request["partition"];
  json::array partitions;
  for (const auto& [key, name] : names) {
    const auto is_member = [&subnet, partition = key](sm::PortIndex port) {
      return sm::is_member(subnet[port], partition);
    };
    const auto number = parse_number(wanted);
    const bool is_wanted =
        wanted.empty() || wanted == name || number == key.value || number == as_full_member(key).value;
    if (is_wanted && (!request.has("node") || std::ranges::any_of(asked, is_member)))
      partitions.push_back(describe_partition(subnet, key, name, members[key], !wanted.empty()));
  }
  if (partitions.empty() && !wanted.empty() && !request.has("node"))
    throw Refusal("no partition has the name or P_Key '{}'; see `ibsmctl partitions`", wanted);
  return wrapped("partitions", std::move(partitions));
}

// A group's members are copied only when they are asked for.
struct GroupSummary {
  McMemberRecord parameters;
  bool is_permanent = false;
  std::size_t member_count = 0;
  std::vector<sm::multicast::Member> members;
};

std::vector<GroupSummary> select_groups(const sm::multicast::Groups& groups, const Request& request,
                                        const std::vector<Guid>& ports) {
  std::set<Lid> joined;
  for (const Guid port : ports) {
    for (const sm::multicast::Membership membership : groups.memberships(port))
      joined.insert(membership.mlid);
  }
  const bool is_by_node = request.has("node");
  const bool is_by_mlid = request.has("mlid");
  const auto wanted = parse_number(request["mlid"]);
  std::vector<GroupSummary> selected;
  for (const auto& [mlid, group] : groups) {
    if ((is_by_node && !joined.contains(mlid)) || (is_by_mlid && wanted != mlid.value)) continue;
    selected.push_back({group.parameters, group.permanent, group.members.size()});
    if (!is_by_mlid) continue;
    for (const auto& joiner : group.members) selected.back().members.push_back(joiner.second);
  }
  return selected;
}

json::object describe_group(const sm::Subnet& subnet, const GroupSummary& group, bool with_members) {
  const McMemberRecord& record = group.parameters;
  json::object result{{"mlid", fmt::format("{:#06x}", record[McMemberRecord::kMlid].value)},
                      {"mgid", text_of(record[McMemberRecord::kMgid])},
                      {"pkey", text_of(partition_of(record[McMemberRecord::kPKey]))},
                      {"sl", record[McMemberRecord::kSl].value},
                      {"mtu", wire::bytes_of(record[McMemberRecord::kMtu])},
                      {"gbps", in_gbps(wire::rate_of(record[McMemberRecord::kRate]).value_or(Rate()))},
                      {"permanent", group.is_permanent},
                      {"member_count", group.member_count}};
  if (!with_members) return result;
  json::array& members = result["members"].emplace_array();
  for (const sm::multicast::Member& member : group.members) {
    const auto port = subnet.find_endport(member.port);
    if (!port) continue;
    json::object listed = describe_end(subnet, *port);
    listed["membership"] = !member.receives()           ? "send_only"
                           : member.keeps_group_alive() ? "full"
                                                        : "non_member";
    members.push_back(std::move(listed));
  }
  return result;
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): commands share the signature that coroutines need
vendor::Task<Reply> list_partitions(Controller& controller, Request request) {
  PartitionNames names{{partition_of(kDefaultPKey), "Default"}};
  if (const auto& configured = controller.daemon().config().partitions.list) {
    for (const config::Partition& partition : *configured) names[partition.key] = partition.name;
  }
  return controller.beside_reactor(
      [view = controller.daemon().manager().view(), names, request](const std::stop_token&) {
        return success(describe_partitions(*view, names, request));
      });
}

vendor::Task<Reply> list_groups(Controller& controller, Request request) {
  const std::shared_ptr<const sm::View> view = controller.daemon().manager().view();
  std::vector<Guid> ports;
  const auto find_ports = [&](const std::stop_token&) {
    for (const sm::PortIndex port : select_endports(*view, request))
      ports.push_back(view->subnet()[port].guid);
    return Reply();
  };
  if (request.has("node")) {
    vendor::Task<Reply> finding = controller.beside_reactor(find_ports);
    if (const Reply refusal = co_await finding; !refusal.empty()) co_return refusal;
  }
  const std::vector<GroupSummary> groups = select_groups(controller.daemon().memory().groups, request, ports);
  const auto list = [&](const std::stop_token&) {
    if (groups.empty() && request.has("mlid") && !request.has("node"))
      throw Refusal("no group has the MLID '{}'; see `ibsmctl groups`", request["mlid"]);
    json::array listed;
    for (const GroupSummary& group : groups)
      listed.push_back(describe_group(view->subnet(), group, request.has("mlid")));
    return success(wrapped("groups", std::move(listed)));
  };
  vendor::Task<Reply> listing = controller.beside_reactor(list);
  co_return co_await listing;
}

}  // namespace ibsmd::control
