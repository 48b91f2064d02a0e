#include "osmtest/membership.hpp"

namespace ibsmd::osmtest {
namespace {

// Transient and link-local, with neither IPoIB's signature nor the SA's.
constexpr std::uint64_t kPrivateMgidPrefix = 0xFF12'7E57'0000'0000;
constexpr RateCode kSlowestRate{2};

std::string membership_text(const Membership& record) {
  return fmt::format("port {} in group {}", record[Membership::kPortGid].guid, record[Membership::kMgid]);
}

}  // namespace

Membership membership_of(const Station& member, Membership parameters, wire::JoinState state) {
  return parameters.set(Membership::kPortGid, member.gid()).set(Membership::kJoinState, state);
}

Membership private_group(std::uint64_t number, PKey partition) {
  using M = Membership;
  M group;
  group.set(M::kMgid, {kPrivateMgidPrefix, Guid(number)}).set(M::kPKey, partition);
  group.set(M::kQKey, 0x7E57).set(M::kMtuSelector, wire::Selector::kExactly).set(M::kMtu, wire::Mtu::k256);
  return group.set(M::kRateSelector, wire::Selector::kExactly).set(M::kRate, kSlowestRate);
}

wire::Mad leave_request(const Membership& held) {
  Membership record;
  record.set(Membership::kMgid, held[Membership::kMgid])
      .set(Membership::kPortGid, held[Membership::kPortGid]);
  return sa_request(wire::Method::kDelete, record.set(Membership::kJoinState, held[Membership::kJoinState]),
                    kMemberMask);
}

bool is_on_record(Trial& trial, const Membership& like, wire::ComponentMask mask) {
  const std::string what = fmt::format("the MCMemberRecords of {}", like[Membership::kMgid]);
  return !trial.sa.table(like, mask, what).empty();
}

Membership join(Trial& trial, const Membership& wanted, wire::ComponentMask mask) {
  trial.sa.owe(leave_request(wanted), membership_text(wanted));
  return join_again(trial, wanted, mask);
}

Membership join_again(Trial& trial, const Membership& wanted, wire::ComponentMask mask) {
  const std::string what = "the join of " + membership_text(wanted);
  const auto reply =
      SaClient::record_in<Membership>(trial.sa.demand(sa_request(wire::Method::kSet, wanted, mask), what));
  require(reply[Membership::kMgid] == wanted[Membership::kMgid] &&
              reply[Membership::kPortGid] == wanted[Membership::kPortGid] &&
              (reply[Membership::kJoinState] & wanted[Membership::kJoinState]) != 0,
          "the reply to {} names another group, port or state", what);
  require(is_multicast(reply[Membership::kMlid]), "the reply to {} has no multicast LID", what);
  require(partition_of(reply[Membership::kPKey]) == partition_of(wanted[Membership::kPKey]),
          "the reply to {} has P_Key {}", what, reply[Membership::kPKey]);
  require(wire::is_valid(reply[Membership::kMtu]) && wire::rate_of(reply[Membership::kRate]).has_value(),
          "the reply to {} has an MTU or a rate that does not exist", what);
  return reply;
}

void leave(Trial& trial, const Membership& held) {
  trial.sa.demand(leave_request(held), "the leave of " + membership_text(held));
}

Membership create_private_group(Trial& trial) {
  const Membership group = private_group(trial.random(), trial.first_pkey());
  return join(trial, membership_of(trial.self(), group), kCreationMask);
}

}  // namespace ibsmd::osmtest
