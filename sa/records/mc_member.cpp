#include "sa/joins.hpp"
#include "sa/selectors.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::McMemberRecord;
using sm::multicast::Group;
using sm::multicast::Member;
using wire::Status;

bool is_wanted(const Query& query, const Group& group) {
  const Bounds bounds = Bounds::of(query.asked<Record>(), query.mask());
  return query.given(Record::kMlid).value_or(group.mlid()) == group.mlid() &&
         sm::is_member(query.sender(), group.pkey()) && agrees_with(query, group.parameters) &&
         bounds.admit(Quality::of(group.parameters));
}

bool is_wanted(const Query& query, const Member& member) {
  return query.given(Record::kJoinState).value_or(member.state) == member.state &&
         query.given(Record::kProxyJoin).value_or(member.proxied) == member.proxied;
}

// The group may change, or go, between slices.
vendor::Task<> add_members(Query& query, Gid mgid) {
  Guid last;
  while (const Group* const group = query.context().groups.find(mgid)) {
    const auto next = group->members.upper_bound(last);
    if (next == group->members.end()) break;
    last = next->first;
    if (is_wanted(query, next->second)) query.add(member_record(query.context(), *group, last, next->second));
    co_await query.step();
  }
}

// The trusted get a record for each member, others one for the group.
vendor::Task<> offer_group(Query& query, const Group& group) {
  if (!is_wanted(query, group)) co_return;
  if (const auto gid = query.given(Record::kPortGid)) {
    const auto port = query.context().is_local(*gid) ? query.find_endport(gid->guid) : std::nullopt;
    const auto member = group.members.find(gid->guid);
    if (port && query.can_see(*port) && member != group.members.end() && is_wanted(query, member->second)) {
      query.add(query.trusted() ? member_record(query.context(), group, gid->guid, member->second)
                                : group.parameters);
    }
  } else if (query.trusted() && !group.members.empty()) {
    co_await add_members(query, group.mgid());
  } else {
    query.add(group.parameters);
  }
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  const sm::multicast::Groups& groups = query.context().groups;
  if (const auto mgid = query.given(Record::kMgid)) {
    if (const Group* const group = groups.find(*mgid)) co_await offer_group(query, *group);
    co_return Status::kOk;
  }
  Lid next = kFirstMulticastLid;
  while (const Group* const group = groups.first_from(next)) {
    next = group->mlid() + 1;
    co_await offer_group(query, *group);
    co_await query.step();
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
