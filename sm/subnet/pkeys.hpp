#pragma once

// Partition membership, as the ports' own tables state it.

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// Whether the port is a member, full or limited, of the key's partition.
bool is_member(const Port& port, PKey key);
bool is_full_member(const Port& port, PKey key);
// The port's table is known, and the key names a partition that is not in it.
bool has_left(const Port& port, PKey key);
// Both are members, and at least one is a full member.
bool can_talk(const Port& one, const Port& other, PKey key);
// The first key in `one`'s table under which the two can talk.
std::optional<PKey> common_pkey(const Port& one, const Port& other);

}  // namespace ibsmd::sm
