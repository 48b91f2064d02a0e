#pragma once

#include "daemon/state/storage.hpp"
#include "sa/mirror/archive.hpp"
#include "vendor/log.hpp"

namespace ibsmd::daemon {

// Fills the archive from storage, or else from OpenSM's files. Throws if the state is of a newer release.
void load_state(Storage& storage, const vendor::Clock& clock, sa::Archive& archive, Log& log);

}  // namespace ibsmd::daemon
