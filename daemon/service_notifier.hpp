#pragma once

#include <string>

#include "daemon/subscriber.hpp"
#include "vendor/reactor.hpp"

namespace ibsmd::daemon {

class Daemon;

// Keeps systemd informed; without systemd, it does nothing. It speaks only from the reactor, so the
// watchdog starves if that hangs.
class ServiceNotifier final : private Subscriber {
 public:
  // Reports readiness once the reactor runs, whatever the role: a standby has started too.
  explicit ServiceNotifier(Daemon& daemon);

  // Reloads the daemon's configuration, and says so. The service is ready again once that has ended.
  void reload();
  // Stops the daemon, and says so.
  void stop();

 private:
  void on_reloads_done() override;
  void beat();

  Daemon& daemon_;
  Duration interval_;
  bool has_watchdog_ = false;
  bool is_ready_ = false;
  std::string status_;
  vendor::Timer timer_;
};

}  // namespace ibsmd::daemon
