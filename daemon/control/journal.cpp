#include "daemon/control/journal.hpp"

#include "sm/election/rules.hpp"

namespace ibsmd::control {

Journal::Journal(daemon::Daemon& daemon)
    : Subscriber(daemon.subscribers()), daemon_(daemon), started_(daemon.reactor().now()) {
  record("start", "ibsmd " IBSMD_VERSION " started");
}

void Journal::record(std::string_view kind, std::string text) {
  const std::uint64_t id = events_.empty() ? 1 : events_.back().id + 1;
  events_.push_back({id, daemon_.reactor().clock().wall_time(), kind, std::move(text)});
  if (events_.size() > kMostEvents) events_.pop_front();
  wake();
}

vendor::Task<bool> Journal::wait_until(std::function<bool()> is_done, Duration limit) {
  const TimePoint deadline = daemon_.reactor().now() + limit;
  const auto signal = std::make_shared<vendor::Signal>(daemon_.reactor());
  std::erase_if(waiters_, [](const auto& waiter) { return waiter.expired(); });
  waiters_.push_back(signal);
  while (!is_done()) {
    if (daemon_.reactor().now() >= deadline) co_return false;
    co_await signal->wait(deadline);
  }
  co_return true;
}

void Journal::wake() {
  for (const auto& waiter : waiters_) {
    if (const auto signal = waiter.lock()) signal->raise();
  }
}

void Journal::on_state(wire::SmState state) {
  problems_.reset();
  record("role", fmt::format("this SM is now {}", sm::name_of(state)));
}

void Journal::on_sweep(const sm::SweepReport& report) {
  last_sweep_time_ = daemon_.reactor().clock().wall_time();
  if (!daemon_.manager().has_demand()) ++settled_sweeps_;

  const std::set<std::string> now(report.problems.begin(), report.problems.end());
  const auto before = std::exchange(problems_, now);
  for (const std::string& problem : now) {
    if (!before || !before->contains(problem)) record("problem", problem);
  }
  for (const std::string& problem : before.value_or(now)) {
    if (!now.contains(problem)) record("problem_cleared", problem);
  }
  if (!before || report.table_blocks != 0) {
    record("routes", fmt::format("{} host ports and {} switches routed; {} table blocks sent in {:.3f} s",
                                 report.hosts, report.switches, report.table_blocks,
                                 std::chrono::duration<double>(report.duration).count()));
  }
  wake();
}

void Journal::on_cables(const sm::CableChanges& changes) {
  for (const sm::Cable& cable : changes.lost) record("link_down", cable.name);
  for (const sm::Cable& cable : changes.gained) record("link_up", cable.name);
}

void Journal::on_reload(const config::Mistakes& mistakes) {
  if (mistakes.empty()) return record("reload", "the configuration was reloaded");
  record("reload_refused", mistakes.front().text());
}

}  // namespace ibsmd::control
