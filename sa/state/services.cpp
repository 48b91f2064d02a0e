#include "sa/state/services.hpp"

namespace ibsmd::sa {

using wire::ServiceRecord;

ServiceIdentity Service::identity() const {
  return {record[ServiceRecord::kId], record[ServiceRecord::kGid], record[ServiceRecord::kPKey]};
}

std::size_t Services::count_owned_by(Guid port) const {
  const auto found = count_by_owner_.find(port);
  return found == count_by_owner_.end() ? 0 : found->second;
}

void Services::put(ServiceIdentity identity, const std::optional<Service>& service) {
  ++revision_;
  if (const auto entry = services_.extract(identity)) {
    const Service& old = entry.mapped();
    if (old.expiry) expiries_.erase({*old.expiry, identity});
    if (--count_by_owner_.at(old.owner) == 0) count_by_owner_.erase(old.owner);
  }
  if (!service) return;
  services_.emplace(identity, *service);
  ++count_by_owner_[service->owner];
  if (service->expiry) expiries_.emplace(*service->expiry, identity);
}

bool Services::expire_one(TimePoint now) {
  if (expiries_.empty() || expiries_.begin()->first > now) return false;
  put(expiries_.begin()->second, std::nullopt);
  return true;
}

}  // namespace ibsmd::sa
