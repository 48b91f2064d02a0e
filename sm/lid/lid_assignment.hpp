#pragma once

#include <map>

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// The base LID that each port GUID was last given, whether or not it is present. No LID is in it twice.
using GuidToLid = std::map<Guid, Lid>;

struct LidOutcome {
  bool has_changed = false;
  std::vector<PortIndex> left_without;
};

// Gives each endport a `lid`: unique, a multiple of 2^LMC, and below the smallest forwarding table.
// Switches take one LID whatever the LMC. In order of preference, a port gets:
//   1. the LID that it was already assigned;
//   2. the one that it holds (if two hold the same, it goes to the one that the book names);
//   3. the one in the book;
//   4. the lowest that is in no other port's book entry, so that absent hosts can have theirs back;
//   5. the lowest that is free.
// A virtual port that needs a LID of its own gets one by 1, 2 or 4.
// With `renumber`, 2 and 3 are skipped.
LidOutcome assign_lids(Subnet& subnet, GuidToLid& guid_to_lid, std::uint8_t lmc, bool renumber = false);

}  // namespace ibsmd::sm
