#include "sa/group_keeper.hpp"

#include "sa/partition_groups.hpp"
#include "sa/presence.hpp"
#include "sa/reporter.hpp"
#include "sa/solicited_nodes.hpp"
#include "sm/subnet/pkeys.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using sm::multicast::Group;
using wire::McMemberRecord;

}  // namespace

void GroupKeeper::follow(const sm::View* before) {
  waiting_for_mlid_.clear();
  follow_capacity();
  expel_former_members(before);
  follow_consolidation();
  follow_partitions();
}

void GroupKeeper::stop() {
  refused_joins_.clear();
  renewals_.stop();
}

void GroupKeeper::follow_capacity() {
  const sm::Subnet& subnet = context_.view->subnet();
  mlid_capacity_ = kPermissiveLid.value - kFirstMulticastLid.value;
  smallest_switch_.clear();
  for (const sm::NodeIndex node : subnet.switches()) {
    const std::size_t capacity = subnet[node].switch_info[wire::SwitchInfo::kMulticastCap];
    if (capacity == 0 || capacity >= mlid_capacity_) continue;
    mlid_capacity_ = capacity;
    smallest_switch_ = subnet.name(node);
  }
}

// Senders and receivers must agree on the MLID, so groups of the other form go, and their hosts join again.
void GroupKeeper::follow_consolidation() {
  consolidates_ = context_.config.subnet.consolidate_ipv6_snm_req;
  std::vector<Lid> outdated;
  std::set<Guid> ports;
  for (const auto& [mlid, group] : context_.groups) {
    if (group.permanent || !(consolidates_ ? is_solicited_node : is_shared_mgid)(group.mgid())) continue;
    outdated.push_back(mlid);
    for (const auto& [guid, member] : group.members) ports.insert(member.port);
  }
  for (const Lid mlid : outdated) erase(mlid);
  ask_to_register({ports.begin(), ports.end()}, "their IPv6 solicited-node groups get other MLIDs");
}

void GroupKeeper::ask_to_register(const std::vector<Guid>& ports, std::string_view why) const {
  if (ports.empty() || !context_.ask_to_register) return;
  context_.log.info("asking {} of the ports to register again: {}", ports.size(), why);
  context_.ask_to_register(ports);
}

std::vector<Problem> GroupKeeper::problems() const {
  std::vector<Problem> all;
  if (!waiting_for_mlid_.empty()) {
    all.push_back({"out_of_mlids",
                   fmt::format("{} of the configured multicast groups cannot be made, among them {}: {}",
                               waiting_for_mlid_.size(), waiting_for_mlid_.front()[McMemberRecord::kMgid],
                               describe_shortage()),
                   remedy_for_shortage()});
  }
  if (const Group* const beyond = context_.groups.first_from(kFirstMulticastLid + mlid_capacity_)) {
    all.push_back(
        {"mlid_beyond_table",
         fmt::format("switch {} holds only {} MLIDs, so it does not forward multicast group {} at MLID {}, "
                     "nor any above",
                     smallest_switch_, mlid_capacity_, beyond->mgid(), beyond->mlid()),
         "replace that switch, or have the members of those groups leave and join again"});
  }
  std::ranges::move(refused_joins_.problems(), std::back_inserter(all));
  return all;
}

std::string GroupKeeper::describe_shortage() const {
  return fmt::format("all {} MLIDs{} are in use", mlid_capacity_,
                     smallest_switch_.empty() ? "" : fmt::format(" that switch {} holds", smallest_switch_));
}

std::string GroupKeeper::remedy_for_shortage() const {
  return fmt::format(
      "{}find what makes so many groups with `ibsmctl groups`, or use switches with larger tables",
      consolidates_ ? "" : "if hosts use IPv6, set subnet.consolidate_ipv6_snm_req and reload; otherwise ");
}

bool GroupKeeper::is_waiting_for_mlid(Gid mgid) const {
  return std::ranges::any_of(waiting_for_mlid_, [mgid](const McMemberRecord& parameters) {
    return parameters[McMemberRecord::kMgid] == mgid;
  });
}

void GroupKeeper::expel_former_members(const sm::View* before) {
  const auto port_in = [](const sm::View* view, Guid guid) {
    const auto index = view != nullptr ? view->find_endport(guid) : std::nullopt;
    return index ? &view->subnet()[*index] : nullptr;
  };
  for (const Guid guid : context_.groups.member_ports()) {
    const sm::View& view = *context_.view;
    const sm::Port* port = port_in(&view, guid);
    const bool is_active = port != nullptr && port->state() == wire::PortState::kActive;
    if (!is_active && has_dropped_out(before, view, guid)) port = nullptr;
    const sm::Port* const was = port_in(before, guid);
    if (port != nullptr && was != nullptr && port->pkeys == was->pkeys) continue;
    const auto held = context_.groups.memberships(guid);
    for (const auto& membership : std::vector(held.begin(), held.end())) {
      const Group* const group = context_.groups.find(membership.mlid);
      if (group != nullptr && (port == nullptr || sm::has_left(*port, group->pkey()))) {
        set_member(membership.mlid, membership.guid, {});
      }
    }
  }
}

void GroupKeeper::follow_partitions() {
  const std::vector<McMemberRecord> wanted =
      context_.config.partitions.list ? partition_groups(context_.config)
                                      : groups_as_found(context_.config, *context_.view, context_.groups);
  std::set<Gid> mgids;
  std::set<Gid> redefined;
  for (McMemberRecord parameters : wanted) {
    const Gid mgid = parameters[McMemberRecord::kMgid];
    if (!mgids.insert(mgid).second) continue;
    const Group* const group = context_.groups.find(mgid);
    if (group == nullptr) {
      waiting_for_mlid_.push_back(parameters);
    } else if (!group->permanent ||
               parameters.set(McMemberRecord::kMlid, group->mlid()) != group->parameters) {
      redefine(group->mlid(), parameters, true);
      // One that changes its partition is made anew, and may find no MLID.
      if (context_.groups.find(mgid) != nullptr) {
        redefined.insert(mgid);
      } else {
        waiting_for_mlid_.push_back(parameters);
      }
    }
  }

  for (Lid mlid = kFirstMulticastLid; const Group* const group = context_.groups.first_from(mlid);
       ++mlid.value) {
    mlid = group->mlid();
    const auto model = broadcast_mgid_of(group->mgid());
    if (group->permanent && !mgids.contains(group->mgid())) {
      erase(mlid);
    } else if (!group->permanent && model && redefined.contains(*model)) {
      // Hosts join an IPoIB group with the values of its broadcast group.
      redefine(
          mlid,
          McMemberRecord(context_.groups.find(*model)->parameters).set(McMemberRecord::kMgid, group->mgid()),
          false);
    }
  }
  create_waiting_groups();
}

void GroupKeeper::create_waiting_groups() {
  while (!waiting_for_mlid_.empty() && create(waiting_for_mlid_.front(), true) != nullptr)
    waiting_for_mlid_.pop_front();
}

// The group keeps its MLID, and its members unless it moves to another partition.
void GroupKeeper::redefine(Lid mlid, McMemberRecord parameters, bool permanent) {
  const Group& old = *context_.groups.find(mlid);
  parameters.set(McMemberRecord::kMlid, mlid);
  if (partition_of(old.pkey()) == partition_of(parameters[McMemberRecord::kPKey])) {
    return context_.groups.redefine(parameters, permanent);
  }
  erase(mlid);
  if (permanent) create(parameters, true);
}

void GroupKeeper::erase(Lid mlid) {
  const McMemberRecord before = context_.groups.find(mlid)->parameters;
  context_.groups.erase(mlid);
  reporter_.report_group(wire::TrapNumber::kGroupDeleted, before);
}

const Group* GroupKeeper::create(McMemberRecord parameters, bool permanent) {
  const std::optional<Lid> mlid = context_.groups.free_mlid(mlid_capacity_);
  if (!mlid) {
    context_.log.warn("no more multicast groups can be made: {}", describe_shortage());
    return nullptr;
  }
  if (consolidates_ && !permanent && is_solicited_node(parameters[McMemberRecord::kMgid])) {
    parameters.set(McMemberRecord::kMgid, shared_mgid_of(parameters[McMemberRecord::kMgid]));
  } else if (parameters[McMemberRecord::kMgid] == Gid()) {
    parameters.set(McMemberRecord::kMgid, unused_mgid(parameters[McMemberRecord::kScope], *mlid));
  }
  parameters.set(McMemberRecord::kMlid, *mlid).set(McMemberRecord::kMtuSelector, wire::Selector::kExactly);
  parameters.set(McMemberRecord::kRateSelector, wire::Selector::kExactly);
  parameters.set(McMemberRecord::kLifetimeSelector, wire::Selector::kExactly);
  const Group& group = context_.groups.create(parameters, permanent);
  reporter_.report_group(wire::TrapNumber::kGroupCreated, group.parameters);
  return &group;
}

void GroupKeeper::set_member(Lid mlid, Guid guid, const sm::multicast::Member& member) {
  const McMemberRecord before = context_.groups.find(mlid)->parameters;
  context_.groups.set_member(mlid, guid, member);
  if (context_.groups.find(mlid) != nullptr) return;
  reporter_.report_group(wire::TrapNumber::kGroupDeleted, before);
  if (has_free_mlid() && !waiting_for_mlid_.empty()) create_waiting_groups();
}

// The SA's signature, the subnet prefix, and a number.
Gid GroupKeeper::unused_mgid(std::uint8_t scope, Lid mlid) const {
  const std::uint64_t prefix = context_.config.subnet.prefix;
  Gid mgid{
      0xFF10'0000'0000'0000 | std::uint64_t{scope} << 48 | std::uint64_t{kSaSignature} << 32 | prefix >> 32,
      Guid(prefix << 32 | mlid.value)};
  while (context_.groups.find(mgid) != nullptr) mgid.guid.value += 0x1'0000;
  return mgid;
}

}  // namespace ibsmd::sa
