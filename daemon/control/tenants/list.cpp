#include "daemon/control/running.hpp"
#include "daemon/control/tenants/edit.hpp"

namespace ibsmd::control {
namespace {

Listing list_tenants(const daemon::Tenants& tenants, const command::TenantList& request) {
  const std::optional<PKey> wanted =
      request.tenant ? std::optional(existing_tenant(tenants, *request.tenant)) : std::nullopt;
  std::map<PKey, std::vector<Guid>> ports;
  for (const auto& [port, member] : tenants.members) {
    for (const daemon::Membership& membership : member.memberships) {
      if (tenants.counts(membership)) ports[membership.key].push_back(port);
    }
  }
  Listing listed("tenants");
  for (const auto& [key, tenant] : tenants.by_key) {
    if (tenant.is_deleted || wanted.value_or(key) != key) continue;
    json::object described{
        {"name", tenant.name},       {"pkey", text_of(key)},        {"member_count", ports[key].size()},
        {"ipoib", tenant.has_ipoib}, {"mtu", bytes_of(tenant.mtu)}, {"gbps", in_gbps(tenant.rate)},
        {"sl", tenant.sl.value}};
    if (wanted || request.members) {
      json::array& members = described["members"].emplace_array();
      for (const Guid port : ports[key]) {
        const std::string& name = tenants.members.at(port).name;
        const daemon::Membership& membership = *tenants.membership(port, key);
        members.push_back(json::object{{"name", name.empty() ? json::value() : json::value(name)},
                                       {"port_guid", text_of(port)},
                                       {"membership", membership.is_full ? "full" : "limited"},
                                       {"index0", membership.wants_index0}});
      }
    }
    listed.add(std::move(described));
  }
  return listed;
}

}  // namespace

Running command::TenantList::run(Controller& controller) const {
  return controller.beside_reactor(
      [tenancy = controller.daemon().settings().tenancy(), request = *this](const std::stop_token&) {
        return success(list_tenants(tenancy->tenants, request));
      });
}

}  // namespace ibsmd::control
