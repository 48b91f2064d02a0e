#include "sm/policy/found_pkeys.hpp"

#include <algorithm>

#include "sm/policy/pkey_placement.hpp"

namespace ibsmd::sm {
namespace {

bool is_tenants_key(PKey key) { return partition_of(key) != PKey() && !is_default_partition(key); }

bool shows_partitions(const PKeySighting& port) {
  const auto divides = [](const PKeyTable& table) { return !table.empty() && !is_open_table(table); };
  return (port.is_running || port.is_on_new_switch) &&
         (divides(port.table) || (port.guard_table && divides(*port.guard_table)));
}

// False if that changes nothing.
bool keep_table(const PKeySighting& port, FoundPKeys& found) {
  // Root on a host can write its own table, but not its switch's.
  PKeyTable table = port.guard_table ? cut_down(port.table, *port.guard_table) : port.table;
  const auto known = found.tables.find(port.guid);
  if (known == found.tables.end()) {
    const bool is_fresh = !port.is_running && is_open_table(port.table);
    return !is_fresh && found.tables.emplace(port.guid, std::move(table)).second;
  }
  // Another SM may have run since. If it has merely opened the fabric, that is undone.
  if (!port.is_running || is_open_table(port.table)) return false;
  // A master's own port is a full member of the default partition only while it is master.
  if (!allows(known->second, kDefaultPKey))
    std::ranges::replace(table, kDefaultPKey, partition_of(kDefaultPKey));
  return std::exchange(known->second, table) != table;
}

}  // namespace

bool is_open_table(const PKeyTable& table) {
  return allows(table, kDefaultPKey) && std::ranges::none_of(table, is_tenants_key);
}

bool PKeyFinder::learn(std::span<const PKeySighting> sightings, FoundPKeys& found) {
  bool has_changed = !found.is_partitioned && std::ranges::any_of(sightings, shows_partitions);
  if (has_changed) {
    found.is_partitioned = true;
    for (const auto& [guid, was_running] : was_running_) {
      if (was_running) found.tables[guid] = {kDefaultPKey};
    }
  }
  for (const PKeySighting& port : sightings) {
    was_running_[port.guid] = port.is_running;
    if (found.is_partitioned) has_changed |= keep_table(port, found);
  }
  return has_changed;
}

std::vector<config::Partition> as_partitions(const FoundPKeys& found) {
  using enum config::Membership;
  std::map<PKey, config::Partition> by_key;
  for (const auto& [guid, table] : found.tables) {
    for (const PKey key : table) {
      if (partition_of(key) == PKey()) continue;
      const config::Partition empty{.key = partition_of(key),
                                    .wants_index0 = is_tenants_key(key),
                                    .members = {{{}, kLimited}, {{}, kFull}}};
      config::Partition& partition = by_key.try_emplace(empty.key, empty).first->second;
      partition.members.at(key == empty.key ? 0 : 1).ports.guids.push_back(guid);
      partition.wants_index0 &= partition_of(table.front()) == empty.key;
    }
  }
  std::vector<config::Partition> partitions;
  for (auto& [key, partition] : by_key) {
    std::erase_if(partition.members, [](const auto& members) { return members.ports.guids.empty(); });
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

}  // namespace ibsmd::sm
