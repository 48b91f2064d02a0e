#include <set>

#include "sa/joins.hpp"
#include "sa/selectors.hpp"
#include "sa/solicited_nodes.hpp"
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

// A shared group appears as the solicited-node groups that have been joined.
std::vector<Record> records_of(const Query& query, const Group& group, Guid guid, const Member& member) {
  if (!is_shared_mgid(group.mgid()))
    return is_wanted(query, member) ? std::vector{member_record(query.context(), group, guid, member)}
                                    : std::vector<Record>();
  std::vector<Record> records;
  const auto named = query.given(Record::kMgid);
  for (const Gid mgid : named ? std::vector{*named} : solicited_mgids(member, group.mgid())) {
    const Member part{member.port, solicited_state(member, mgid), member.proxied};
    if (part.state != 0 && is_wanted(query, part))
      records.push_back(member_record(query.context(), group, guid, part).set(Record::kMgid, mgid));
  }
  return records;
}

// The trusted see the member. Others see its group, and only once.
void show(Query& query, const Group& group, const std::vector<Record>& records, std::set<Gid>& shown) {
  for (const Record& record : records) {
    if (query.trusted()) {
      query.add(record);
    } else if (shown.insert(record[Record::kMgid]).second) {
      query.add(Record(group.parameters).set(Record::kMgid, record[Record::kMgid]));
    }
  }
}

// The group may change, or go, between slices.
vendor::Task<> add_members(Query& query, Gid mgid) {
  std::set<Gid> shown;
  Guid last;
  while (const Group* const group = query.context().groups.find(mgid)) {
    const auto next = group->members.upper_bound(last);
    if (next == group->members.end()) break;
    last = next->first;
    const std::vector<Record> records = records_of(query, *group, last, next->second);
    show(query, *group, records, shown);
    for (std::size_t step = 0; step < std::max<std::size_t>(records.size(), 1); ++step) co_await query.step();
  }
}

// The trusted get a record for each member, others one for the group.
vendor::Task<> offer_group(Query& query, const Group& group) {
  if (!is_wanted(query, group)) co_return;
  if (const auto gid = query.given(Record::kPortGid)) {
    const auto port = query.context().is_local(*gid) ? query.find_endport(gid->guid) : std::nullopt;
    const auto member = group.members.find(gid->guid);
    std::set<Gid> shown;
    if (port && query.can_see(*port) && member != group.members.end())
      show(query, group, records_of(query, group, gid->guid, member->second), shown);
  } else if (is_shared_mgid(group.mgid()) || (query.trusted() && !group.members.empty())) {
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
    if (const Group* const group = find_carrier(groups, *mgid)) co_await offer_group(query, *group);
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
