#pragma once

#include <set>

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

struct PKeyPlacement {
  PKeyTable table;
  std::vector<PKey> left_out;  // for lack of room
};

// When the first of the wanted keys gets index 0: only if it is free, or whatever it moves.
enum class Index0 : std::uint8_t { kIfFree, kAlways };

// The table that holds `wanted` and nothing else. Queue pairs refer to keys by index, so a key that stays
// keeps its own, and a new one takes a freed index only when there is no other.
PKeyPlacement place_pkeys(const PKeyTable& current, const std::vector<PKey>& wanted, std::size_t capacity,
                          Index0 index0);

// A full member may also act as a limited one.
bool allows(const std::vector<PKey>& keys, PKey key);
// `table`, with each entry made limited or empty as far as it goes beyond `keys`.
PKeyTable cut_down(PKeyTable table, const std::vector<PKey>& keys);
// `wanted`, but allowing no more than `current` does in these partitions.
PKeyTable without_gains(const PKeyTable& current, PKeyTable wanted, const std::set<PKey>& partitions);

}  // namespace ibsmd::sm
