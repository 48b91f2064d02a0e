#include "sm/policy/pkey_placement.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace ibsmd::sm {
namespace {

PKey allowed_part(PKey key, const std::vector<PKey>& keys) {
  if (allows(keys, key)) return key;
  return allows(keys, partition_of(key)) ? partition_of(key) : PKey();
}

}  // namespace

PKeyPlacement place_pkeys(const PKeyTable& current, const std::vector<PKey>& wanted, std::size_t capacity,
                          Index0 index0) {
  PKeyPlacement result{PKeyTable(std::min(current.size(), capacity))};
  PKeyTable& table = result.table;
  boost::unordered_flat_set<PKey> unplaced(wanted.begin(), wanted.end());
  if (index0 == Index0::kAlways && !wanted.empty() && capacity != 0) {
    table.resize(std::max<std::size_t>(table.size(), 1));
    table.front() = wanted.front();
    unplaced.erase(wanted.front());
  }

  // A key that only changes its membership keeps its index too, but an exact match comes first.
  for (const std::uint16_t flip : {std::uint16_t{0}, kFullMemberBit}) {
    for (std::size_t index = 0; index < std::min(table.size(), current.size()); ++index) {
      const PKey key(current[index].value ^ flip);
      if (table[index] == PKey() && unplaced.erase(key) != 0) table[index] = key;
    }
  }

  // Linux falls back on index 0, so it must not be left empty when its partition goes.
  if (!wanted.empty() && !table.empty() && table.front() == PKey()) {
    if (const auto place = std::ranges::find(table, wanted.front()); place != table.end())
      std::swap(table.front(), *place);
  }

  std::size_t hole = 0;
  for (const PKey key : wanted) {
    if (unplaced.erase(key) == 0) continue;
    if (key == wanted.front() && !table.empty() && table.front() == PKey()) {
      table.front() = key;
    } else if (table.size() < capacity) {
      table.push_back(key);
    } else {
      while (hole < table.size() && table[hole] != PKey()) ++hole;
      hole < table.size() ? void(table[hole] = key) : result.left_out.push_back(key);
    }
  }
  while (!table.empty() && table.back() == PKey()) table.pop_back();
  return result;
}

bool allows(const std::vector<PKey>& keys, PKey key) {
  return std::ranges::any_of(keys, [key](PKey held) { return held == key || held == as_full_member(key); });
}

PKeyTable cut_down(PKeyTable table, const std::vector<PKey>& keys) {
  for (PKey& key : table) key = allowed_part(key, keys);
  return table;
}

PKeyTable without_gains(const PKeyTable& current, PKeyTable wanted, const std::set<PKey>& partitions) {
  for (PKey& key : wanted) {
    if (partitions.contains(partition_of(key))) key = allowed_part(key, current);
  }
  return wanted;
}

}  // namespace ibsmd::sm
