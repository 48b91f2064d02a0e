#include "osmtest/flows.hpp"

namespace ibsmd::osmtest {
namespace {

using Service = wire::ServiceRecord;

constexpr wire::ComponentMask kServiceIdentity = wire::mask_of(Service::kId, Service::kGid, Service::kPKey);
// Should the validator be killed, its service goes by itself.
constexpr std::uint32_t kLongLeaseSeconds = 600;

wire::Bytes<64> padded(std::string_view text) {
  wire::Bytes<64> field;
  std::ranges::copy(text, field.bytes.begin());
  return field;
}

wire::Mad deletion_of(const Service& service) {
  Service identity;
  identity.set(Service::kId, service[Service::kId]).set(Service::kGid, service[Service::kGid]);
  return sa_request(wire::Method::kDelete, identity.set(Service::kPKey, service[Service::kPKey]),
                    kServiceIdentity);
}

void publish(Trial& trial, const Service& service) {
  constexpr wire::ComponentMask kWhole =
      kServiceIdentity | wire::mask_of(Service::kLeaseSeconds, Service::kKey, Service::kName, Service::kData);
  trial.sa.owe(deletion_of(service), fmt::format("service {:#x}", service[Service::kId]));
  trial.sa.demand(sa_request(wire::Method::kSet, service, kWhole), "the registration of a service");
}

std::vector<Service> look_up(Trial& trial, const Service& service) {
  return trial.sa.table(service, wire::mask_of(Service::kName), "a search for a service by name");
}

void require_listed(Trial& trial, const Service& service) {
  const std::vector<Service> found = look_up(trial, service);
  require(found.size() == 1, "a registered service is found {} times", found.size());
  const auto same = [&](auto... fields) { return ((found.front()[fields] == service[fields]) && ...); };
  require(same(Service::kId, Service::kGid, Service::kName, Service::kData),
          "a service is returned with another ID, GID, name or data than it was given");
  require(found.front()[Service::kKey] == wire::Bytes<16>(), "a service's key is shown to an untrusted port");
}

}  // namespace

std::string check_services(Trial& trial) {
  // A first byte of 2 marks an ID as locally administered.
  const std::uint64_t id = 0x02ULL << 56 | trial.random() >> 8;
  Service service;
  service.set(Service::kId, id)
      .set(Service::kGid, trial.self().gid())
      .set(Service::kPKey, trial.first_pkey());
  service.set(Service::kName, padded(fmt::format("ibsmtest-{:x}", id)))
      .set(Service::kLeaseSeconds, kLongLeaseSeconds);
  service.set(Service::kKey, wire::Bytes<16>::from(padded("not for showing").bytes));

  for (const std::string_view data : {"as first registered", "as replaced"}) {
    publish(trial, service.set(Service::kData, padded(data)));
    require_listed(trial, service);
  }
  trial.sa.demand(deletion_of(service), "the deletion of a service");
  require(look_up(trial, service).empty(), "a deleted service is still found");

  publish(trial, service.set(Service::kLeaseSeconds, 1));
  trial.session.eventually(
      [&] { require(look_up(trial, service).empty(), "a service outlives its lease of 1 s"); });
  return "a service was registered, found, replaced, deleted and left to expire";
}

}  // namespace ibsmd::osmtest
