#pragma once

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

struct PKeyPlacement {
  PKeyTable table;
  std::vector<PKey> left_out;  // for lack of room
};

// The table that holds `wanted` and nothing else. Queue pairs refer to keys by index, so a key that stays
// keeps its own, and a new one takes a freed index only when there is no other.
// The first of `wanted` belongs at index 0, and gets it unless that would move a key.
PKeyPlacement place_pkeys(const PKeyTable& current, const std::vector<PKey>& wanted, std::size_t capacity);

}  // namespace ibsmd::sm
