#pragma once

#include "daemon/problems.hpp"
#include "daemon/records/event_log.hpp"
#include "daemon/subscriber.hpp"
#include "vendor/waits.hpp"

namespace ibsmd::daemon {

// Turns what happens in the daemon into events, and lets others wait for them.
class Journal final : private Subscriber {
 public:
  Journal(Daemon& daemon, Archive& archive);

  void record(std::string_view kind, std::string text, std::vector<Guid> nodes = {});
  // Records the problems that have begun or ended.
  void review_problems();
  // Records the stop, and leaves the archive complete.
  void close();

  // There is always one.
  const EventLog& events() const { return events_; }
  TimePoint started() const { return started_; }
  WallTime last_sweep_time() const { return last_sweep_time_; }
  // The sweeps that ended with no demand left to meet.
  std::uint64_t settled_sweeps() const { return settled_sweeps_; }

  // Asks after each event, sweep and wake(). False if `limit` has passed first.
  vendor::Task<bool> wait_until(std::function<bool()> is_done, Duration limit);
  void wake() { news_.raise(); }

 private:
  void on_state(wire::SmState state) override;
  void on_sweep(const sm::SweepReport& report) override;
  void on_cables(const sm::CableChanges& changes) override;
  void on_masters_copy(const Archive& copy) override;
  void on_reload(const config::Mistakes& mistakes) override;

  void add(Event event);
  void record_cables(std::string_view kind, const std::vector<const sm::Cable*>& cables);
  void announce_news();
  void keep_reviewing();

  Daemon& daemon_;
  EventLog events_;
  TimePoint started_;
  WallTime last_sweep_time_;
  std::uint64_t settled_sweeps_ = 0;
  bool has_swept_ = false;                 // in this term
  std::map<std::string, Event> problems_;  // the start of each that stands, by what tells it from the others
  std::set<sm::Place> out_of_sight_;
  vendor::Broadcast news_;
  vendor::Timer storing_;
  vendor::Timer reviewing_;
};

}  // namespace ibsmd::daemon
