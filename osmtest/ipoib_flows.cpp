// The joins of Linux's IPoIB driver.

#include "osmtest/membership.hpp"

namespace ibsmd::osmtest {
namespace {

constexpr std::uint64_t kIpv4Signature = 0x401B;
constexpr std::uint64_t kIpv6Signature = 0x601B;

constexpr wire::ComponentMask kBroadcastJoin = kMemberMask | wire::mask_of(Membership::kPKey);
constexpr wire::ComponentMask kGroupJoin = kCreationMask | wire::mask_of(Membership::kHopLimit);
static_assert(kBroadcastJoin == 0x10083 && kGroupJoin == 0x173F7);

Gid ipoib_mgid(const Trial& trial, std::uint64_t signature, std::uint64_t group) {
  return {0xFF12ULL << 48 | signature << 32 | std::uint64_t{trial.first_pkey().value} << 16, Guid(group)};
}

Membership broadcast_membership(const Trial& trial) {
  Membership group;
  group.set(Membership::kMgid, ipoib_mgid(trial, kIpv4Signature, 0xFFFF'FFFF));
  return membership_of(trial.self(), group.set(Membership::kPKey, trial.first_pkey()));
}

// The SA knows a membership by its port, not by the program that asked for it.
bool is_held_by_this_host(Trial& trial, const Membership& membership) {
  return is_on_record(trial, membership, wire::mask_of(Membership::kMgid, Membership::kPortGid));
}

void require_parameters_of(const Membership& broadcast, const Membership& group) {
  const auto same = [&](auto... fields) { return ((group[fields] == broadcast[fields]) && ...); };
  require(same(Membership::kQKey, Membership::kMtu, Membership::kRate, Membership::kSl,
               Membership::kTrafficClass),
          "the join of {} is answered with other parameters than the broadcast group's",
          group[Membership::kMgid]);
}

Membership broadcast_parameters(Trial& trial) {
  return trial.sa.get(broadcast_membership(trial), wire::mask_of(Membership::kMgid),
                      "the IPoIB broadcast group");
}

}  // namespace

std::string replay_ipoib_broadcast(Trial& trial) {
  const Membership wanted = broadcast_membership(trial);
  const Membership parameters = broadcast_parameters(trial);
  const bool was_member = is_held_by_this_host(trial, wanted);
  if (was_member && !is_on_record(trial, wanted, kMemberMask)) {
    throw Skip("this port is in the broadcast group with a join state that a replay might disturb");
  }

  const Membership joined = (was_member ? join_again : join)(trial, wanted, kBroadcastJoin);
  require_parameters_of(parameters, joined);
  // The kernel resends a join whose reply is slow.
  require(join_again(trial, wanted, kBroadcastJoin) == joined,
          "a repeated broadcast join gets another reply");
  if (!was_member) leave(trial, wanted);
  return fmt::format("MLID {:#x}, MTU {}, Q_Key {:#x}{}", joined[Membership::kMlid].value,
                     wire::bytes_of(joined[Membership::kMtu]), joined[Membership::kQKey],
                     was_member ? "; this host's own membership is kept" : "");
}

std::string replay_ipoib_groups(Trial& trial) {
  const Membership broadcast = broadcast_parameters(trial);
  std::size_t count = 0;
  for (const std::uint64_t signature : {kIpv4Signature, kIpv6Signature}) {
    for (const wire::JoinState state : {wire::kFullMember, wire::kSendOnlyFullMember}) {
      // As from an address in 239.0.0.0/8, which is for private use.
      const Gid mgid = ipoib_mgid(trial, signature, 0x0F00'0000 | (trial.random() & 0xFF'FFFF));
      Membership wanted = membership_of(trial.self(), broadcast, state);
      wanted.set(Membership::kMgid, mgid).set(Membership::kMlid, Lid());
      wanted.set(Membership::kMtuSelector, wire::Selector::kExactly);
      wanted.set(Membership::kRateSelector, wire::Selector::kExactly);
      if (is_held_by_this_host(trial, wanted)) continue;

      require_parameters_of(broadcast, join(trial, wanted, kGroupJoin));
      leave(trial, wanted);
      require(!is_held_by_this_host(trial, wanted), "this port is still in {} after leaving it", mgid);
      ++count;
    }
  }
  if (count == 0) throw Skip("the SA says that this port is in every group already");
  return fmt::format("IPv4 and IPv6 groups, as full and as send-only member: {}", count);
}

}  // namespace ibsmd::osmtest
