#pragma once

#include "daemon/ha/archive.hpp"
#include "daemon/ha/state/storage.hpp"
#include "vendor/log.hpp"

namespace ibsmd::daemon {

// Fills the archive from storage, or else from OpenSM's files. Throws if the state is of a newer release.
void load_state(Storage& storage, const vendor::Clock& clock, Archive& archive, Log& log);
void load_records(StoredFile& records, Archive& archive, Log& log);

}  // namespace ibsmd::daemon
