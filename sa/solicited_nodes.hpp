#pragma once

// Each IPv6 address has a solicited-node group, ff1S:601b:PKEY::1:ffXX:XXXX. When they are consolidated, one
// Group stands for all of a partition's, and each member notes which of them it has joined.

#include <optional>

#include "sm/multicast/groups.hpp"

namespace ibsmd::sa {

bool is_solicited_node(Gid mgid);
// The MGID of the Group that stands for it. Its flags are 3, with which no host can make a group.
Gid shared_mgid_of(Gid solicited_node);
bool is_shared_mgid(Gid mgid);

// The group that carries an MGID: its own, or else the shared one. Null if there is neither.
const sm::multicast::Group* find_carrier(const sm::multicast::Groups& groups, Gid mgid);

// These are for a member of a shared group. Which groups it had joined is not stored, so after a restart or a
// failover it counts as being in all of them, with the state that it had.

wire::JoinState solicited_state(const sm::multicast::Member& member, Gid mgid);
// A state of zero gives that group up. The member's own state becomes that of all its groups together.
void set_solicited_state(sm::multicast::Member& member, Gid mgid, wire::JoinState state);
// With `shared_mgid` itself for those that are not known.
std::vector<Gid> solicited_mgids(const sm::multicast::Member& member, Gid shared_mgid);

}  // namespace ibsmd::sa
