#include "sm/policy/pkey_placement.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace ibsmd::sm {

PKeyPlacement place_pkeys(const PKeyTable& current, const std::vector<PKey>& wanted, std::size_t capacity) {
  PKeyPlacement result{PKeyTable(std::min(current.size(), capacity))};
  PKeyTable& table = result.table;
  boost::unordered_flat_set<PKey> unplaced(wanted.begin(), wanted.end());

  // A key that only changes its membership keeps its index too, but an exact match comes first.
  for (const std::uint16_t flip : {std::uint16_t{0}, kFullMemberBit}) {
    for (std::size_t index = 0; index < table.size(); ++index) {
      const PKey key(current[index].value ^ flip);
      if (table[index] == PKey() && unplaced.erase(key) != 0) table[index] = key;
    }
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

}  // namespace ibsmd::sm
