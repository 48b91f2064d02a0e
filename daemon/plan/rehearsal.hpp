#pragma once

#include "daemon/ha/settings_keeper.hpp"
#include "daemon/plan/plan.hpp"

namespace ibsmd::daemon {

struct RehearsalInputs {
  sm::Services services;
  const Archive& archive;
  const SettingsKeeper& settings;
  const sm::PersistentState& persistent;
  std::shared_ptr<const FileSettings> file;
  bool is_reload = false;  // otherwise a takeover
};

// Runs a master's own sweep, with all its programmers, on a port that only reads. Nothing if the port has no
// link.
vendor::Task<std::optional<Rehearsed>> rehearse(RehearsalInputs inputs);

}  // namespace ibsmd::daemon
