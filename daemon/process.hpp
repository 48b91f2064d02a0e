// What init scripts ask of a daemon.
#pragma once

#include <filesystem>

#include "config/config.hpp"

namespace ibsmd::daemon {

class Process {
 public:
  // To go into the background it forks, so no thread may have started. The parent waits for announce_start(),
  // and exits with 0 then, or else as the child does. Under systemd the settings are not followed.
  explicit Process(const config::Process& settings);
  // Removes the PID file.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  bool is_in_background() const { return settings_.background; }
  // The port is open, so no other ibsmd's PID file is overwritten. Throws if the file cannot be written.
  void announce_start();

 private:
  config::Process settings_;
  int to_parent_ = -1;
  bool has_announced_ = false;
};

// Throws if it exists already, or cannot be written. Only its owner and group may read it.
void write_new_file(const std::filesystem::path& file, std::string_view text);

}  // namespace ibsmd::daemon
