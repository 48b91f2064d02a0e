#include "sa/joins.hpp"

#include "sa/group_keeper.hpp"
#include "sa/limits.hpp"
#include "sa/mgid.hpp"
#include "sa/refused_joins.hpp"
#include "sa/selectors.hpp"
#include "sa/solicited_nodes.hpp"
#include "sm/subnet/pkeys.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::McMemberRecord;
using sm::multicast::Group;
using sm::multicast::Member;
using wire::Status;

bool may_be_chosen(Gid mgid) {
  const bool is_reserved_for_sa = signature_of(mgid) == kSaSignature && scope_of(mgid) == kLinkLocalScope;
  return mgid.is_multicast() && flags_of(mgid) <= 1 && !is_reserved_for_sa;
}

struct Refusal {
  Status status = Status::kOk;
  std::string_view reason;
  std::optional<RefusedJoin::Cause>
      cause;  // if the request was sound, and the host is left without its group

  explicit operator bool() const { return status != Status::kOk; }
};

constexpr Refusal invalid(std::string_view reason, std::optional<RefusedJoin::Cause> cause = std::nullopt) {
  return {Status::kRequestInvalid, reason, cause};
}

constexpr Refusal over_quota(std::string_view reason) {
  return {Status::kNoResources, reason, RefusedJoin::Cause::kQuota};
}

// A join or a leave.
class Change {
 public:
  explicit Change(Query& query)
      : query_(query),
        asked_(query.asked<Record>()),
        guid_(asked_[Record::kPortGid].guid),
        group_(find_carrier(query.context().groups, asked_[Record::kMgid])) {}

  Refusal join();
  Refusal leave();
  void report(const Refusal& refusal) const;

 private:
  Refusal find_port();
  Refusal check_quota() const;
  Refusal create_group();
  Refusal choose_parameters(Record& parameters) const;
  Refusal check_port_fits(const Record& parameters) const;
  Quality port_quality() const { return quality_of_port(query_.subnet(), *port_, query_.context().config); }
  std::optional<RefusedJoin::Cause> cause_of_absence() const;
  bool is_shared() const { return group_ != nullptr && is_shared_mgid(group_->mgid()); }
  wire::JoinState state_of(const Member& held) const;
  const Member* member() const;
  bool is_proxy() const { return port_ != &query_.sender(); }
  bool may_change(const Member& held) const;
  void commit(wire::JoinState state, bool proxied);

  Query& query_;
  Record asked_;
  Guid guid_;
  const Group* group_;
  const sm::Port* port_ = nullptr;
};

Refusal Change::join() {
  if (const Refusal refusal = find_port()) return refusal;
  const Member* const held = member();
  if (const Refusal refusal = held == nullptr ? check_quota() : Refusal()) return refusal;
  if (held != nullptr && held->solicited.size() >= (is_proxy() ? kManyGroups : kMaxGroupsPerPort) &&
      solicited_state(*held, asked_[Record::kMgid]) == 0) {
    return over_quota("the port is in as many solicited-node groups as one may be");
  }
  if (group_ == nullptr) {
    if (const Refusal refusal = create_group()) return refusal;
  } else {
    if (const Refusal refusal = check_port_fits(group_->parameters)) return refusal;
    if (!agrees_with(query_, group_->parameters))
      return invalid("the group has other parameters", RefusedJoin::Cause::kMismatch);
    if (held != nullptr && !may_change(*held)) return invalid("the port made its own join");
  }
  query_.keepers().groups.renewals().note_join(group_->mlid(), guid_);
  query_.keepers().groups.refused_joins().note_success(port_->guid, asked_[Record::kMgid]);
  commit(static_cast<wire::JoinState>(asked_[Record::kJoinState] | (held != nullptr ? state_of(*held) : 0)),
         is_proxy());
  return {};
}

// Hosts try send-only joins to absent groups all the time, and think nothing of a refusal.
void Change::report(const Refusal& refusal) const {
  using enum RefusedJoin::Cause;
  const bool is_full = (asked_[Record::kJoinState] & wire::kFullMember) != 0;
  if (!is_full && (group_ == nullptr || !refusal.cause)) return;
  Context& context = query_.context();
  const Gid mgid = asked_[Record::kMgid];
  const std::optional<Gid> broadcast = broadcast_mgid_of(mgid);
  const bool follows_broadcast =
      broadcast && (group_ == nullptr || (!group_->permanent && context.groups.find(*broadcast) != nullptr));
  const Gid model_mgid = follows_broadcast ? *broadcast : mgid;
  const Group* const model = follows_broadcast ? context.groups.find(*broadcast) : group_;

  const bool is_unfit = model != nullptr && (refusal.cause == kMtu || refusal.cause == kRate);
  context.log.info("{} may not join multicast group {}: {}{}", query_.sender_name(), mgid, refusal.reason,
                   is_unfit
                       ? "; the group " + describe_unfit_port(*refusal.cause, Quality::of(model->parameters),
                                                              port_quality())
                       : "");
  // A refusal may end in ClientReregister, which no port may bring upon another.
  if (!refusal.cause || is_proxy()) return;
  query_.keepers().groups.refused_joins().note(
      port_->guid, {*refusal.cause, mgid, model_mgid, model != nullptr ? model->parameters : Record(), asked_,
                    query_.mask(), refusal.reason, context.reactor.now()});
}

Refusal Change::leave() {
  if (const Refusal refusal = find_port()) return refusal;
  const Member* const held = member();
  if (held == nullptr || !may_change(*held)) return invalid("there is no such membership to give up");
  const wire::JoinState state = state_of(*held);
  if ((asked_[Record::kJoinState] & ~state) != 0) return invalid("it names a state that is not held");
  commit(static_cast<wire::JoinState>(state & ~asked_[Record::kJoinState]), held->proxied);
  return {};
}

Refusal Change::find_port() {
  if (!query_.has(Record::kMgid, Record::kPortGid, Record::kJoinState)) {
    return {Status::kInsufficientComponents, "it needs MGID, PortGID and JoinState"};
  }
  if (!query_.context().is_local(asked_[Record::kPortGid])) {
    return {Status::kInvalidGid, "the port's GID is of another subnet"};
  }
  const auto port = query_.find_endport(guid_);
  if (!port || !query_.can_see(*port)) return invalid("there is no such port");
  if (asked_[Record::kJoinState] == 0) return invalid("it names no state");
  if (is_shared_mgid(asked_[Record::kMgid])) return invalid("that MGID only stands for other groups");
  port_ = &query_.subnet()[*port];
  return {};
}

Refusal Change::check_quota() const {
  const std::size_t count = query_.context().groups.memberships(port_->guid).size();
  if (count >= kMaxGroupsPerPort) return over_quota("the port is in as many groups as one may be");
  if (query_.trusted()) return {};
  if (is_proxy() && count >= kManyGroups) {
    return {Status::kNoResources, "the port is in many groups, so only itself may add to them"};
  }
  if (group_ == nullptr && query_.keepers().groups.is_crowded() && (is_proxy() || count >= kManyGroups)) {
    return {
        Status::kNoResources, "the last MLIDs are kept for the own joins of ports that are in few groups",
        query_.keepers().groups.has_free_mlid() ? RefusedJoin::Cause::kQuota : RefusedJoin::Cause::kNoMlid};
  }
  return {};
}

Refusal Change::create_group() {
  if (!Member{.state = asked_[Record::kJoinState]}.keeps_group_alive()) {
    return invalid("there is no such group, and only a full member can create one");
  }
  if (!query_.has(Record::kQKey, Record::kTrafficClass, Record::kPKey, Record::kSl, Record::kFlowLabel)) {
    return {Status::kInsufficientComponents,
            "there is no such group, and creating one needs Q_Key, TClass, P_Key, SL and FlowLabel",
            cause_of_absence()};
  }
  Record parameters;
  if (const Refusal refusal = choose_parameters(parameters)) return refusal;
  if (const Refusal refusal = check_port_fits(parameters)) return refusal;
  group_ = query_.keepers().groups.create(parameters);
  return group_ == nullptr ? Refusal{Status::kNoResources, "no MLID is free", RefusedJoin::Cause::kNoMlid}
                           : Refusal();
}

// Why a group that the host may expect to be there is not.
std::optional<RefusedJoin::Cause> Change::cause_of_absence() const {
  const Gid mgid = asked_[Record::kMgid];
  const std::optional<Gid> broadcast = broadcast_mgid_of(mgid);
  if (query_.keepers().groups.is_waiting_for_mlid(broadcast.value_or(mgid)))
    return RefusedJoin::Cause::kNoMlid;
  const bool lacks_ipoib = broadcast && query_.context().groups.find(*broadcast) == nullptr &&
                           sm::is_member(*port_, ipoib_pkey_of(mgid));
  return lacks_ipoib ? std::optional(RefusedJoin::Cause::kNoBroadcastGroup) : std::nullopt;
}

Refusal Change::choose_parameters(Record& parameters) const {
  const Gid mgid = asked_[Record::kMgid];
  if (mgid != Gid() && !may_be_chosen(mgid)) return invalid("a group may not have that MGID");
  if (const auto broadcast = broadcast_mgid_of(mgid)) {
    if (const Group* const model = query_.context().groups.find(*broadcast)) {
      parameters = Record(model->parameters).set(Record::kMgid, mgid);
      return agrees_with(query_, parameters)
                 ? Refusal()
                 : invalid("it differs from its broadcast group", RefusedJoin::Cause::kMismatch);
    }
    if (mgid != broadcast) return invalid("its partition has no IPoIB broadcast group", cause_of_absence());
    if (partition_of(ipoib_pkey_of(mgid)) != partition_of(asked_[Record::kPKey])) {
      return invalid("its MGID is that of another partition");
    }
  }

  const Bounds bounds = Bounds::of(asked_, query_.mask());
  Quality most = port_quality();
  if (bounds.lifetime.selector == wire::Selector::kExactly) most.lifetime = bounds.lifetime.value;
  const auto quality = bounds.are_valid() ? bounds.best_within(most) : std::nullopt;
  if (!quality) return invalid("the port cannot give that MTU, rate or lifetime");
  parameters = asked_;
  parameters.set(Record::kPortGid, {}).set(Record::kJoinState, 0).set(Record::kProxyJoin, false);
  parameters.set(Record::kHopLimit, query_.given(Record::kHopLimit).value_or(0));
  parameters.set(Record::kScope,
                 mgid == Gid() ? query_.given(Record::kScope).value_or(kLinkLocalScope) : scope_of(mgid));
  quality->write_to(parameters);
  return {};
}

Refusal Change::check_port_fits(const Record& parameters) const {
  if (!sm::is_member(*port_, parameters[Record::kPKey]) ||
      !sm::is_member(query_.sender(), parameters[Record::kPKey])) {
    return invalid("the port is not in the group's partition");
  }
  const Quality needed = Quality::of(parameters);
  if (port_quality().mtu < needed.mtu)
    return invalid("the port's MTU is below the group's", RefusedJoin::Cause::kMtu);
  if (port_quality().rate < needed.rate)
    return invalid("the port's link is slower than the group's rate", RefusedJoin::Cause::kRate);
  return {};
}

wire::JoinState Change::state_of(const Member& held) const {
  return is_shared() ? solicited_state(held, asked_[Record::kMgid]) : held.state;
}

const Member* Change::member() const {
  if (group_ == nullptr) return nullptr;
  const auto found = group_->members.find(guid_);
  return found == group_->members.end() ? nullptr : &found->second;
}

bool Change::may_change(const Member& held) const {
  return !is_proxy() || (held.proxied && sm::is_member(query_.sender(), group_->pkey()));
}

// The reply is made first, because the group may go with its member. Linux checks its further joins against
// the reply, so the port's GID must keep the prefix that was asked with.
void Change::commit(wire::JoinState state, bool proxied) {
  Member changed{port_->guid, state, proxied};
  Record reply = member_record(query_.context(), *group_, guid_, changed);
  if (is_shared()) {
    reply.set(Record::kMgid, asked_[Record::kMgid]);
    const Member* const held = member();
    changed.state = held != nullptr ? held->state : 0;
    if (held != nullptr) changed.solicited = held->solicited;
    set_solicited_state(changed, asked_[Record::kMgid], state);
  }
  query_.add(reply.set(Record::kPortGid, asked_[Record::kPortGid]));
  query_.keepers().groups.set_member(group_->mlid(), guid_, changed);
}

}  // namespace

bool agrees_with(const Query& query, const Record& parameters) {
  const auto same = [&](auto... fields) {
    return ((query.given(fields).value_or(parameters[fields]) == parameters[fields]) && ...);
  };
  Bounds bounds = Bounds::of(query.asked<Record>(), query.mask());
  bounds.lifetime = {};
  const PKey pkey = parameters[Record::kPKey];
  return bounds.are_valid() && bounds.admit(Quality::of(parameters)) &&
         partition_of(query.given(Record::kPKey).value_or(pkey)) == partition_of(pkey) &&
         same(Record::kQKey, Record::kTrafficClass, Record::kSl, Record::kFlowLabel, Record::kHopLimit,
              Record::kScope);
}

Record member_record(const Context& context, const Group& group, Guid guid, const Member& member) {
  Record record = group.parameters;
  record.set(Record::kPortGid, context.gid_of(guid)).set(Record::kJoinState, member.state);
  return record.set(Record::kProxyJoin, member.proxied);
}

template <>
Answer set_record<Record>(Query& query) {
  Change change(query);
  const Refusal refusal = change.join();
  if (refusal) change.report(refusal);
  co_return refusal.status;
}

template <>
Answer delete_record<Record>(Query& query) {
  co_return Change(query).leave().status;
}

}  // namespace ibsmd::sa
