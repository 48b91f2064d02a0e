#include "daemon/tenants/tenancy.hpp"

#include <fmt/format.h>

#include "sm/policy/unmatched_members.hpp"

namespace ibsmd::daemon {
namespace {

bool opens_to_all_hosts(const config::PartitionMembers& members) {
  return members.ports.adapters && members.membership != config::Membership::kLimited;
}

bool is_open_to_all_hosts(const config::Partition& partition) {
  bool is_open = false;
  for (const config::PartitionMembers& members : partition.members) {
    if (members.ports.adapters) is_open = opens_to_all_hosts(members);
  }
  return is_open;
}

config::Partition partition_of_tenant(PKey key, const Tenant& tenant) {
  config::Partition partition{.name = tenant.name, .key = key, .sl = tenant.sl};
  if (tenant.has_ipoib) partition.groups.push_back({.mtu = tenant.mtu, .rate = tenant.rate, .sl = tenant.sl});
  return partition;
}

void add_member(config::Partition& partition, Guid port, const Membership& membership) {
  const auto kind = membership.is_full ? config::Membership::kFull : config::Membership::kLimited;
  const auto is_alike = [&](const config::PartitionMembers& members) {
    return members.membership == kind && members.wants_index0 == membership.wants_index0;
  };
  auto alike = std::ranges::find_if(partition.members, is_alike);
  if (alike == partition.members.end())
    alike = partition.members.insert(alike, {{}, kind, membership.wants_index0});
  alike->ports.guids.push_back(port);
}

}  // namespace

PartitionList Tenancy::partitions() const {
  if (!tenants.has_closed_fabric) return written;
  // One without members is left out, so that it takes no MLID.
  std::map<PKey, config::Partition> of_tenants;
  config::PartitionMembers housed;
  for (const auto& [port, member] : tenants.members) {
    for (const Membership& membership : member.memberships) {
      if (!tenants.counts(membership)) continue;
      const auto [entry, is_new] = of_tenants.try_emplace(membership.key);
      if (is_new) entry->second = partition_of_tenant(membership.key, *tenants.find(membership.key));
      add_member(entry->second, port, membership);
      if (housed.ports.guids.empty() || housed.ports.guids.back() != port) housed.ports.guids.push_back(port);
    }
  }

  std::vector<config::Partition> list = written.value_or(std::vector<config::Partition>{
      {.name = "Default", .key = partition_of(kDefaultPKey), .groups = {config::PartitionGroup()}}});
  std::erase_if(list, [this](const config::Partition& one) { return tenants.find(one.key) != nullptr; });
  const auto common = std::ranges::find_if(list, is_default_partition, &config::Partition::key);
  if (common != list.end() && !common->members.empty()) {
    for (config::PartitionMembers& members : common->members) {
      if (opens_to_all_hosts(members)) members.membership = config::Membership::kLimited;
    }
    if (!housed.ports.guids.empty()) common->members.push_back(std::move(housed));
  }
  for (auto& [key, partition] : of_tenants) list.push_back(std::move(partition));
  return list;
}

std::vector<std::string> Tenancy::clashes() const { return find_clashes(tenants, written); }

std::vector<std::string> find_clashes(const Tenants& tenants, const PartitionList& written) {
  std::vector<std::string> clashes;
  if (!written || tenants.by_key.empty()) return clashes;
  std::map<std::string_view, PKey> by_name;
  for (const auto& [key, tenant] : tenants.by_key) {
    if (!tenant.is_deleted) by_name[tenant.name] = key;
  }
  for (const config::Partition& partition : *written) {
    const auto namesake = by_name.find(partition.name);
    const bool has_same_key = tenants.find(partition.key) != nullptr;
    if (has_same_key || namesake != by_name.end()) {
      const PKey key = has_same_key ? partition.key : namesake->second;
      clashes.push_back(fmt::format(
          "tenant {}, made by command, has the {} of partition {} in the configuration; give one of them "
          "another",
          name_of(key, *tenants.find(key)), has_same_key ? "P_Key" : "name", sm::name_of(partition)));
    } else if (tenants.has_closed_fabric && is_default_partition(partition.key) &&
               is_open_to_all_hosts(partition)) {
      clashes.emplace_back(
          "the configuration makes all hosts full members of the default partition, where those of the "
          "tenants made by command could reach them; write ALL=limited in partitions.conf, "
          "or `limited: all` in YAML");
    }
  }
  return clashes;
}

bool are_too_weak_for_tenants(const config::Keys& keys) {
  return keys.protection_in_force() == 0 ||
         std::ranges::any_of(std::array{keys.m_key, keys.sm_key, keys.sa_key}, config::is_well_known);
}

std::string name_of(PKey key, const Tenant& tenant) { return fmt::format("{} ({})", tenant.name, key); }

}  // namespace ibsmd::daemon
