#pragma once

#include "sm/sweeper.hpp"

namespace ibsmd::sm {

inline constexpr std::chrono::milliseconds kLocalLinkPollInterval{250};

// When a master sweeps: on news, when a retry is due, and lightly at the configured interval.
class SweepSchedule {
 public:
  explicit SweepSchedule(const Services& services) : services_(services), news_(services.reactor) {}

  void begin_term() { next_light_sweep_ = services_.reactor.now() + services_.config.subnet.sweep_interval; }
  // The sweeper may have been given work.
  void wake() { news_.raise(); }
  void sweep_lightly_now();

  // Ends when the next sweep is due. Meanwhile it programs the joins and leaves that come.
  vendor::Task<> wait(Sweeper& sweeper);

 private:
  Services services_;
  vendor::Signal news_;
  TimePoint next_light_sweep_;
  TimePoint next_local_check_;
};

}  // namespace ibsmd::sm
