#include "sa/limits.hpp"
#include "sa/records.hpp"
#include "sm/subnet/pkeys.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::ServiceRecord;
using wire::Status;

// One that names no partition is seen by those who see its owner.
bool is_visible(const Query& query, const Service& service) {
  const PKey pkey = service.record[Record::kPKey];
  if (partition_of(pkey) != PKey()) return sm::is_member(query.sender(), pkey);
  const auto owner = query.view().find_endport(service.owner);
  return owner ? query.can_see(*owner) : query.trusted();
}

// The port that offers it. Clients may leave the GID's prefix empty.
std::optional<sm::PortIndex> host_of(const Query& query, const Service& service) {
  return query.find_endport(service.record[Record::kGid].guid);
}

bool may_offer(const Query& query, const Service& service) {
  const auto host = host_of(query, service);
  return is_visible(query, service) && (!host || query.can_see(*host) || query.trusted());
}

// Holding its P_Key is not enough, since all tenants are limited members of the default partition.
bool may_change(const Query& query, const Service& service) {
  if (service.owner == query.sender().guid || query.trusted()) return true;
  const wire::Bytes<16> key = service.record[Record::kKey];
  if (key != wire::Bytes<16>()) return query.given(Record::kKey) == key;
  if (const auto owner = query.view().find_endport(service.owner)) return query.can_see(*owner);
  const auto host = host_of(query, service);
  return host ? query.can_see(*host) : sm::is_full_member(query.sender(), service.record[Record::kPKey]);
}

// With what is left of its lease, and its key for the trusted alone.
Record shown(const Query& query, const Service& service) {
  Record record = service.record;
  if (service.expiry) {
    const auto left =
        std::chrono::ceil<std::chrono::seconds>(*service.expiry - query.context().reactor.now());
    record.set(Record::kLeaseSeconds, static_cast<std::uint32_t>(std::max<std::int64_t>(left.count(), 0)));
  }
  return query.may_see_secrets() ? record : record.set(Record::kKey, {});
}

vendor::Task<> expire_leases(Query& query) {
  while (query.context().services.expire_one(query.context().reactor.now())) co_await query.step();
}

// Calls `visit` with each service that matches. Others may come and go meanwhile.
template <class Visit>
vendor::Task<> search(Query& query, Visit visit) {
  co_await expire_leases(query);
  query.ignore(Record::kLeaseSeconds);
  const auto& services = query.context().services.all();
  const auto id = query.given(Record::kId);
  auto next = services.lower_bound({id.value_or(0)});
  while (next != services.end() && next->first.id == id.value_or(next->first.id)) {
    const ServiceIdentity identity = next->first;
    if (query.matches(next->second.record) && is_visible(query, next->second)) visit(next->second);
    co_await query.step();
    next = services.upper_bound(identity);
  }
}

Service service_asked_for(const Query& query) {
  Service service{query.asked<Record>(), query.sender().guid};
  const std::uint32_t lease = query.given(Record::kLeaseSeconds).value_or(Record::kEndlessLease);
  service.record.set(Record::kLeaseSeconds, lease);
  if (lease != Record::kEndlessLease)
    service.expiry = query.context().reactor.now() + std::chrono::seconds(lease);
  return service;
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  const auto add = [&](const Service& service) { query.add(shown(query, service)); };
  co_await search(query, add);
  co_return Status::kOk;
}

template <>
Answer set_record<Record>(Query& query) {
  if (!query.has(Record::kId, Record::kGid)) co_return Status::kRequestInvalid;
  co_await expire_leases(query);
  const Service service = service_asked_for(query);
  if (!may_offer(query, service)) co_return Status::kRequestInvalid;

  Services& services = query.context().services;
  const auto old = services.all().find(service.identity());
  const bool is_new = old == services.all().end();
  if (!is_new && !may_change(query, old->second)) co_return Status::kDenied;
  const bool adds_to_owner = is_new || old->second.owner != service.owner;
  if ((adds_to_owner && services.count_owned_by(service.owner) >= kMaxServicesPerPort) ||
      (is_new && services.all().size() >= kMaxServices)) {
    query.context().log.warn("A service of {} is refused: the limit is {} for a port and {} in all",
                             query.sender_name(), kMaxServicesPerPort, kMaxServices);
    co_return Status::kNoResources;
  }
  services.put(service.identity(), service);
  query.add(shown(query, service));
  co_return Status::kOk;
}

// A second match settles the reply as TooManyRecords, and the handler goes no further.
template <>
Answer delete_record<Record>(Query& query) {
  std::optional<ServiceIdentity> match;
  const auto note = [&](const Service& service) {
    match = service.identity();
    query.add(shown(query, service));
  };
  co_await search(query, note);
  Services& services = query.context().services;
  if (!match || !services.all().contains(*match)) co_return Status::kNoRecords;
  if (!may_change(query, services.all().at(*match))) co_return Status::kDenied;
  services.put(*match, std::nullopt);
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
