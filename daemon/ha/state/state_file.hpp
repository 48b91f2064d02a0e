#pragma once

// The envelope round a stored archive. docs/dev/stored-state.md gives the format.

#include "daemon/ha/bytes.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::daemon {

inline constexpr std::uint32_t kStateVersion = 2;

struct StateFile {
  std::uint32_t version = kStateVersion;
  // These two are filled only for a version that this release can read.
  WallTime saved_at;
  ByteView archive;
};

ByteString seal_state(const StateFile& file);
// Throws Undecodable if the file is damaged. The result points into `bytes`.
StateFile unseal_state(ByteView bytes);

}  // namespace ibsmd::daemon
