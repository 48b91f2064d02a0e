#pragma once

#include "daemon/ha/history.hpp"

namespace ibsmd::daemon {

// Puts into `ours` what both sides have changed in one kind of chunk, since they were last alike.
void merge_changes(ChunkKind kind, Archive& ours, const Archive& theirs);

// The same where only they have changed it.
void take_changes(ChunkKind kind, Archive& ours, const Archive& theirs);

// Replaces what hosts have registered by the copy of a master that keeps no history. Hosts that are switched
// off keep the LIDs that we knew, unless it has given them away.
void take_registrations(Archive& ours, const Archive& master);

}  // namespace ibsmd::daemon
