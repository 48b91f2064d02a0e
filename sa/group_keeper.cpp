#include "sa/group_keeper.hpp"

#include "sa/reporter.hpp"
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

Gid broadcast_mgid(PKey pkey, std::uint8_t scope) {
  return {
      0xFF10'401B'0000'0000 | std::uint64_t{scope} << 48 | std::uint64_t{as_full_member(pkey).value} << 16,
      Guid(0xFFFF'FFFF)};
}

void GroupKeeper::follow() {
  mlid_capacity_ = smallest_multicast_capacity(*context_.view);
  create_broadcast_group();
  for (const Guid port : context_.groups.member_ports()) {
    if (context_.view->find_endport(port)) continue;
    while (!context_.groups.memberships(port).empty()) {
      const sm::multicast::Membership membership = context_.groups.memberships(port).back();
      set_member(membership.mlid, membership.guid, {});
    }
  }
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
  reporter_.report_group(wire::TrapNumber::kGroupCreated, group);
  return &group;
}

void GroupKeeper::set_member(Lid mlid, Guid guid, const sm::multicast::Member& member) {
  const Group before{context_.groups.find(mlid)->parameters};
  context_.groups.set_member(mlid, guid, member);
  if (context_.groups.find(mlid) == nullptr) reporter_.report_group(wire::TrapNumber::kGroupDeleted, before);
}

// IPoIB's first join cannot create a group. The values are those that every host can reach.
void GroupKeeper::create_broadcast_group() {
  const Gid mgid = broadcast_mgid(kDefaultPKey, kLinkLocalScope);
  if (context_.groups.find(mgid) != nullptr) return;
  McMemberRecord parameters;
  parameters.set(McMemberRecord::kMgid, mgid).set(McMemberRecord::kScope, kLinkLocalScope);
  parameters.set(McMemberRecord::kPKey, kDefaultPKey).set(McMemberRecord::kQKey, 0x0B1B);
  parameters.set(McMemberRecord::kMtu, wire::Mtu::k2048);
  parameters.set(McMemberRecord::kRate, wire::code_of(Rate(10'000)));
  create(parameters.set(McMemberRecord::kLifetime, context_.config.subnet.subnet_timeout), true);
}

// The SA's signature, the subnet prefix, and a number.
Gid GroupKeeper::unused_mgid(std::uint8_t scope, Lid mlid) const {
  const std::uint64_t prefix = context_.config.subnet.prefix;
  Gid mgid{0xFF10'A01B'0000'0000 | std::uint64_t{scope} << 48 | prefix >> 32,
           Guid(prefix << 32 | mlid.value)};
  while (context_.groups.find(mgid) != nullptr) mgid.guid.value += 0x1'0000;
  return mgid;
}

}  // namespace ibsmd::sa
