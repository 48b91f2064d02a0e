#pragma once

#include <map>
#include <optional>
#include <set>

#include "vendor/clock.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::sa {

struct ServiceIdentity {
  std::uint64_t id = 0;
  Gid gid;
  PKey pkey;

  friend auto operator<=>(const ServiceIdentity&, const ServiceIdentity&) = default;
};

struct Service {
  wire::ServiceRecord record;
  Guid owner;  // the port that registered it
  std::optional<TimePoint> expiry;

  ServiceIdentity identity() const;
};

class Services {
 public:
  const std::map<ServiceIdentity, Service>& all() const { return services_; }
  std::size_t count_owned_by(Guid port) const;

  // Adds, replaces or, given nothing, removes. Every change passes through here.
  void put(ServiceIdentity identity, const std::optional<Service>& service);
  // Removes one whose lease has run out; false if there is none.
  bool expire_one(TimePoint now);
  // Changes with every put().
  std::uint64_t revision() const { return revision_; }

 private:
  std::uint64_t revision_ = 0;
  std::map<ServiceIdentity, Service> services_;
  std::map<Guid, std::size_t> count_by_owner_;
  std::set<std::pair<TimePoint, ServiceIdentity>> expiries_;
};

}  // namespace ibsmd::sa
