#include "sa/group_keeper.hpp"

#include "sa/partition_groups.hpp"
#include "sa/presence.hpp"
#include "sa/reporter.hpp"
#include "sm/subnet/pkeys.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using sm::multicast::Group;
using wire::McMemberRecord;

std::size_t smallest_multicast_capacity(const sm::View& view) {
  std::size_t smallest = kPermissiveLid.value - kFirstMulticastLid.value;
  for (const sm::NodeIndex node : view.subnet().switches()) {
    const std::size_t capacity = view.subnet()[node].switch_info[wire::SwitchInfo::kMulticastCap];
    if (capacity != 0) smallest = std::min(smallest, capacity);
  }
  return smallest;
}

}  // namespace

void GroupKeeper::follow(const sm::View* before) {
  mlid_capacity_ = smallest_multicast_capacity(*context_.view);
  expel_former_members(before);
  follow_partitions();
}

void GroupKeeper::expel_former_members(const sm::View* before) {
  const auto port_in = [](const sm::View* view, Guid guid) {
    const auto index = view != nullptr ? view->find_endport(guid) : std::nullopt;
    return index ? &view->subnet()[*index] : nullptr;
  };
  for (const Guid guid : context_.groups.member_ports()) {
    const sm::View& view = *context_.view;
    const sm::Port* const port = has_dropped_out(before, view, guid) ? nullptr : port_in(&view, guid);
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
  const std::vector<McMemberRecord> wanted = partition_groups(context_.config);
  std::set<Gid> mgids;
  std::set<Gid> redefined;
  std::vector<McMemberRecord> missing;
  for (McMemberRecord parameters : wanted) {
    const Gid mgid = parameters[McMemberRecord::kMgid];
    if (!mgids.insert(mgid).second) continue;
    const Group* const group = context_.groups.find(mgid);
    if (group == nullptr) {
      missing.push_back(parameters);
    } else if (!group->permanent ||
               parameters.set(McMemberRecord::kMlid, group->mlid()) != group->parameters) {
      redefine(group->mlid(), parameters, true);
      // One that changes its partition is made anew, and may find no MLID.
      if (context_.groups.find(mgid) != nullptr) redefined.insert(mgid);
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
  for (const McMemberRecord& parameters : missing) {
    if (create(parameters, true) == nullptr) break;
  }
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
    context_.log.warn("All {} MLIDs that the smallest switch holds are in use; no more groups can be made",
                      mlid_capacity_);
    return nullptr;
  }
  if (parameters[McMemberRecord::kMgid] == Gid()) {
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
  if (context_.groups.find(mlid) == nullptr) reporter_.report_group(wire::TrapNumber::kGroupDeleted, before);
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
