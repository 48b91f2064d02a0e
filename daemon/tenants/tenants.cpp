#include "daemon/tenants/tenants.hpp"

#include <algorithm>

namespace ibsmd::daemon {

const Tenant* Tenants::find(PKey key) const {
  const auto found = by_key.find(key);
  return found == by_key.end() || found->second.is_deleted ? nullptr : &found->second;
}

bool Tenants::counts(const Membership& membership) const {
  const Tenant* const tenant = find(membership.key);
  return tenant != nullptr && tenant->created == membership.tenant_created;
}

const Membership* Tenants::membership(Guid port, PKey key) const {
  const auto member = members.find(port);
  if (member == members.end()) return nullptr;
  const auto found = std::ranges::find(member->second.memberships, key, &Membership::key);
  return found != member->second.memberships.end() && counts(*found) ? &*found : nullptr;
}

void Tenants::merge(const Tenants& other) {
  for (const auto& [key, tenant] : other.by_key) by_key[key] = std::max(by_key[key], tenant);
  for (const auto& [port, member] : other.members) members[port] = std::max(members[port], member);
  has_closed_fabric |= other.has_closed_fabric;
}

}  // namespace ibsmd::daemon
