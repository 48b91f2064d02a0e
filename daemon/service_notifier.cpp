#include "daemon/service_notifier.hpp"

#include <systemd/sd-daemon.h>

#include "daemon/daemon.hpp"
#include "daemon/problems.hpp"

namespace ibsmd::daemon {
namespace {

std::string service_status_of_master(const Daemon& daemon) {
  const std::optional<sm::SweepReport>& sweep = daemon.last_sweep();
  if (!sweep) return "master; bringing the subnet up";
  const std::size_t problems = find_problems(daemon).size();
  return fmt::format("master; subnet {}; host ports: {}, switches: {}, problems: {}",
                     sweep->problems.empty() ? "up" : "degraded", sweep->hosts, sweep->switches, problems);
}

std::string service_status(const Daemon& daemon) {
  if (daemon.is_stopping()) return "stopping";
  switch (daemon.manager().state()) {
    case wire::SmState::kMaster:
      return service_status_of_master(daemon);
    case wire::SmState::kStandby:
      return "standby";
    case wire::SmState::kDiscovering:
      return daemon.is_waiting_for_link() ? "waiting for a link" : "discovering the subnet";
    default:
      return daemon.is_observer() ? "observing" : "not active";
  }
}

}  // namespace

ServiceNotifier::ServiceNotifier(Daemon& daemon)
    : Subscriber(daemon.subscribers()),
      daemon_(daemon),
      interval_(std::chrono::seconds(1)),
      timer_(daemon.reactor()) {
  if (std::getenv("NOTIFY_SOCKET") == nullptr) return;
  std::uint64_t microseconds = 0;
  has_watchdog_ = sd_watchdog_enabled(0, &microseconds) > 0;
  if (has_watchdog_) interval_ = std::min<Duration>(interval_, std::chrono::microseconds(microseconds / 2));
  timer_.start({}, [this] { beat(); });
}

void ServiceNotifier::on_reloads_done() { sd_notify(0, "READY=1"); }

void ServiceNotifier::reload() {
  if (daemon_.is_stopping()) return;
  sd_notify(0, "RELOADING=1");
  daemon_.reload();
}

void ServiceNotifier::stop() {
  sd_notify(0, "STOPPING=1\nSTATUS=stopping");
  daemon_.stop();
}

void ServiceNotifier::beat() {
  std::string news;
  if (!daemon_.is_stopping() && !std::exchange(is_ready_, true)) news += "READY=1\n";
  if (const std::string status = service_status(daemon_); std::exchange(status_, status) != status)
    news += "STATUS=" + status + "\n";
  if (has_watchdog_) news += "WATCHDOG=1\n";
  if (!news.empty()) sd_notify(0, news.c_str());
  timer_.start(interval_, [this] { beat(); });
}

}  // namespace ibsmd::daemon
