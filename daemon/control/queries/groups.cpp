#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

using wire::McMemberRecord;

// A group's members are copied only when they are asked for.
struct GroupSummary {
  McMemberRecord parameters;
  bool is_permanent = false;
  std::size_t member_count = 0;
  std::vector<sm::multicast::Member> members;
};

std::vector<GroupSummary> select_groups(const sm::multicast::Groups& groups, const command::Groups& request,
                                        const std::vector<Guid>& ports) {
  std::set<Lid> joined;
  for (const Guid port : ports) {
    for (const sm::multicast::Membership membership : groups.memberships(port))
      joined.insert(membership.mlid);
  }
  const bool is_by_node = request.node.has_value();
  const bool is_by_mlid = request.mlid.has_value();
  const auto wanted = parse_number(request.mlid.value_or(""));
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
    const char* const receiving = member.keeps_group_alive() ? "full" : "non_member";
    members.push_back(describe_member(subnet, *port, member.receives() ? receiving : "send_only"));
  }
  return result;
}

}  // namespace

Running command::Groups::run(Controller& controller) const {
  const std::shared_ptr<const sm::View> view = controller.daemon().manager().view();
  std::vector<Guid> ports;
  const auto find_ports = [&](const std::stop_token&) {
    for (const sm::PortIndex port : select_endports(*view, node)) ports.push_back(view->subnet()[port].guid);
    return Reply();
  };
  if (node) {
    vendor::Task<Reply> finding = controller.beside_reactor(find_ports);
    if (const Reply refusal = co_await finding; refusal.is_refusal) co_return refusal;
  }
  const std::vector<GroupSummary> groups =
      select_groups(controller.daemon().persistent().groups, *this, ports);
  const auto list = [&](const std::stop_token&) {
    if (groups.empty() && mlid && !node)
      throw Refusal("no group has the MLID '{}'; see `ibsmctl groups`", *mlid);
    json::array listed;
    for (const GroupSummary& group : groups)
      listed.push_back(describe_group(view->subnet(), group, mlid.has_value()));
    return success(wrapped("groups", std::move(listed)));
  };
  vendor::Task<Reply> listing = controller.beside_reactor(list);
  co_return co_await listing;
}

}  // namespace ibsmd::control
