#pragma once

#include <deque>

#include "daemon/daemon.hpp"

namespace ibsmd::control {

struct Event {
  std::uint64_t id = 0;  // from 1, without gaps
  WallTime time;
  std::string_view kind;
  std::string text;
};

// The daemon's recent history, and a way to wait for more of it.
class Journal final : private daemon::Subscriber {
 public:
  static constexpr std::size_t kMostEvents = 5000;

  explicit Journal(daemon::Daemon& daemon);

  // `kind` is a literal.
  void record(std::string_view kind, std::string text);
  // The oldest first. There is always one.
  const std::deque<Event>& events() const { return events_; }
  TimePoint started() const { return started_; }
  WallTime last_sweep_time() const { return last_sweep_time_; }
  // The sweeps that ended with no demand left to meet.
  std::uint64_t settled_sweeps() const { return settled_sweeps_; }

  // Asks after each event, sweep and wake(). False if `limit` has passed first.
  vendor::Task<bool> wait_until(std::function<bool()> is_done, Duration limit);
  void wake();

 private:
  void on_state(wire::SmState state) override;
  void on_sweep(const sm::SweepReport& report) override;
  void on_cables(const sm::CableChanges& changes) override;
  void on_reload(const config::Mistakes& mistakes) override;

  daemon::Daemon& daemon_;
  TimePoint started_;
  WallTime last_sweep_time_;
  std::deque<Event> events_;
  std::uint64_t settled_sweeps_ = 0;
  std::optional<std::set<std::string>> problems_;  // nothing before a term's first sweep
  std::vector<std::weak_ptr<vendor::Signal>> waiters_;
};

}  // namespace ibsmd::control
