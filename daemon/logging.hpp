#pragma once

#include <cstdint>
#include <memory>

#include "config/config.hpp"
#include "vendor/log.hpp"

namespace ibsmd::daemon {

// Opens /dev/null in place of any that is closed. Otherwise the next file opened, such as the port, would
// take its number and be sent the log.
void reserve_standard_streams();

// The daemon's log. A thread of its own opens and writes it, so that neither a
// full pipe nor a slow disk holds up the reactor. When the queue is full, the oldest lines are dropped, and
// the log says how many once it moves again.
class Logging {
 public:
  static constexpr std::size_t kMostWaitingLines = 2048;

  // Where it goes while no file is named.
  enum class Usual : std::uint8_t { kStandardError, kSyslog };

  explicit Logging(Usual usual = Usual::kStandardError);
  ~Logging();
  Logging(const Logging&) = delete;
  Logging& operator=(const Logging&) = delete;

  Log& log() { return *log_; }

  // Sends later lines where the settings say, opening a file afresh. If that fails, the log stays where it is
  // and says why: a subnet must not go unmanaged for want of a log file. If the file fails later, the log
  // moves to the usual place.
  void redirect(const config::Log& settings);

  // Not after finish().
  std::uint64_t dropped_lines() const;

  // Ends the log, and waits briefly for the last lines to be written. If they are not, it returns false, and
  // the thread is left inside a write: exit() would then wait for the same stream.
  bool finish();

 private:
  class Outlet;
  struct Writer;

  std::unique_ptr<Writer> writer_;
  std::shared_ptr<Log> log_;
};

}  // namespace ibsmd::daemon
