#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::InformInfoRecord;
using wire::Status;

void add_subscriptions(Query& query, Guid subscriber, std::span<const Subscription> subscriptions) {
  const auto port = query.view().find_endport(subscriber);
  if (!port || !query.can_see(*port)) return;
  Record record;
  record.set(Record::kSubscriberGid, query.context().gid_of(subscriber));
  for (std::uint16_t number = 0; const Subscription& subscription : subscriptions) {
    record.set(Record::kNumber, number++).set(Record::kInfo, subscription.info);
    if (!query.trusted()) record.set(nested(Record::kInfo, wire::InformInfo::kQp), 0);
    if (query.matches(record)) query.add(record);
  }
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  const Subscriptions& subscriptions = query.context().subscriptions;
  if (const auto gid = query.given(Record::kSubscriberGid)) {
    query.ignore(Record::kSubscriberGid);
    if (query.context().is_local(*gid)) add_subscriptions(query, gid->guid, subscriptions.of(gid->guid));
    co_return Status::kOk;
  }
  for (auto next = subscriptions.all().begin(); next != subscriptions.all().end();) {
    const Guid subscriber = next->first;
    add_subscriptions(query, subscriber, next->second);
    co_await query.step();
    next = subscriptions.all().upper_bound(subscriber);
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
