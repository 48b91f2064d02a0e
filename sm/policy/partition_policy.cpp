#include "sm/policy/partition_policy.hpp"

#include <bit>

#include "sm/policy/pkey_placement.hpp"

namespace ibsmd::sm {

using config::Membership;

namespace {

Grant grant_as_found(const FoundPKeys& found, const PortTraits& port) {
  Grant grant;
  if (const auto table = found.tables.find(port.guid); table != found.tables.end()) {
    std::ranges::copy_if(table->second, std::back_inserter(grant.keys),
                         [](PKey key) { return partition_of(key) != PKey(); });
    grant.demands_index0 = !grant.keys.empty() && grant.keys.front() == table->second.front();
  }
  // Everybody must reach the SA, and the SA everybody.
  const PKey limited = partition_of(kDefaultPKey);
  if (!allows(grant.keys, limited)) grant.keys.push_back(limited);
  if (port.is_self && !allows(grant.keys, kDefaultPKey))
    std::ranges::replace(grant.keys, limited, kDefaultPKey);
  return grant;
}

}  // namespace

PartitionPolicy::PartitionPolicy(config::Partitions partitions, const FoundPKeys* found)
    : partitions_(std::move(partitions)), found_(found) {
  const std::vector<config::Partition>& list = partitions_in_force(partitions_);
  std::vector<const config::PortSelector*> selectors;
  for (std::size_t at = 0; at < list.size(); ++at) {
    for (const config::PartitionMembers& members : list[at].members) {
      selectors.push_back(&members.ports);
      rules_.push_back({at, members.membership, list[at].wants_index0 || members.wants_index0});
    }
  }
  selectors_ = SelectorIndex(selectors);
}

const Grant& PartitionPolicy::grant_for(const PortTraits& port) {
  const bool is_as_found = !partitions_.list && found_ != nullptr && found_->is_partitioned;
  return *grants_.insert(is_as_found ? grant_as_found(*found_, port) : evaluate(port)).first;
}

const Grant& PartitionPolicy::widened(const Grant& grant, const std::set<PKey>& more) {
  Grant wider = grant;
  for (const PKey key : more) {
    if (std::ranges::count(wider.keys, key) == 0) wider.keys.push_back(key);
  }
  return *grants_.insert(std::move(wider)).first;
}

bool PartitionPolicy::has_divided() const {
  return std::ranges::any_of(grants_,
                             [](const Grant& grant) { return grant.keys != std::vector{kDefaultPKey}; });
}

std::set<PKey> PartitionPolicy::granted_partitions() const {
  std::set<PKey> keys;
  for (const Grant& grant : grants_) {
    for (const PKey key : grant.keys) keys.insert(partition_of(key));
  }
  return keys;
}

Grant PartitionPolicy::evaluate(const PortTraits& port) const {
  // The last rule of each partition counts.
  std::vector<Rule> rules;
  for (const SelectorIndex::Id id : selectors_.matches(port)) {
    if (!rules.empty() && rules.back().partition == rules_[id].partition) rules.pop_back();
    rules.push_back(rules_[id]);
  }

  Grant grant;
  const auto add = [&](PKey key, Membership membership) {
    const bool is_both = membership == Membership::kBoth && partitions_.allow_both_memberships;
    if (membership != Membership::kLimited) grant.keys.push_back(as_full_member(key));
    if (membership == Membership::kLimited || is_both) grant.keys.push_back(partition_of(key));
  };
  const std::vector<config::Partition>& list = partitions_in_force(partitions_);
  const auto is_default = [&](const Rule& rule) { return is_default_partition(list[rule.partition].key); };

  const auto first = std::ranges::find_if(rules, &Rule::wants_index0);
  grant.demands_index0 = first != rules.end();
  if (grant.demands_index0 && !is_default(*first)) {
    add(list[first->partition].key, first->membership);
    rules.erase(first);
  }
  // Everybody must reach the SA, and the SA everybody.
  const auto of_default = std::ranges::find_if(rules, is_default);
  const Membership in_default = of_default == rules.end() ? Membership::kLimited : of_default->membership;
  add(kDefaultPKey, port.is_self && in_default == Membership::kLimited ? Membership::kFull : in_default);
  // Applications are configured with indexes, so a fresh table has OpenSM's order: by the low byte first.
  std::ranges::sort(rules, {}, [&](const Rule& rule) {
    return std::rotl(partition_of(list[rule.partition].key).value, 8);
  });
  for (const Rule& rule : rules) {
    if (!is_default(rule)) add(list[rule.partition].key, rule.membership);
  }
  return grant;
}

bool divides(const config::Partitions& partitions) {
  const auto is_open = [](const config::Partition& partition) {
    bool has_all_hosts = false;
    for (const config::PartitionMembers& members : partition.members) {
      const bool is_full = members.membership != Membership::kLimited;
      has_all_hosts = is_full && (has_all_hosts || members.ports.adapters);
    }
    return has_all_hosts && is_default_partition(partition.key);
  };
  return !std::ranges::all_of(partitions_in_force(partitions), is_open) ||
         partitions_in_force(partitions).empty();
}

std::set<PKey> regrouped_partitions(const config::Partitions& before, const config::Partitions& after) {
  std::map<PKey, const config::Partition*> old_by_key;
  for (const config::Partition& partition : partitions_in_force(before))
    old_by_key[partition.key] = &partition;
  std::set<PKey> keys;
  for (const config::Partition& partition : partitions_in_force(after)) {
    const auto old = old_by_key.find(partition.key);
    if (old != old_by_key.end() && old->second->groups != partition.groups) keys.insert(partition.key);
  }
  return keys;
}

const std::vector<config::Partition>& partitions_in_force(const config::Partitions& partitions) {
  static const std::vector<config::Partition> open_to_all{{
      .name = "Default",
      .key = partition_of(kDefaultPKey),
      .members = {{{.adapters = true, .switches = true, .routers = true}, Membership::kFull}},
      .groups = {config::PartitionGroup()},
  }};
  return partitions.list ? *partitions.list : open_to_all;
}

}  // namespace ibsmd::sm
