#include "sm/sweep_schedule.hpp"

namespace ibsmd::sm {

using namespace std::chrono_literals;

void SweepSchedule::sweep_lightly_now() {
  next_light_sweep_ = services_.reactor.now();
  wake();
}

vendor::Task<> SweepSchedule::wait(Sweeper& sweeper) {
  // Joins that arrive within this time of each other share their Sets.
  constexpr auto kJoinBatchTime = 2ms;
  while (true) {
    const TimePoint now = services_.reactor.now();
    const auto interval = services_.config.subnet.sweep_interval;
    if (interval > 0s && now >= next_light_sweep_) {
      next_light_sweep_ = now + interval;
      sweeper.plan_light_sweep();
    }
    // No trap tells of our own link, so even with nothing to do the local port is looked at this often.
    TimePoint deadline =
        std::min(next_local_check_, sweeper.context().problems.next_retry().value_or(TimePoint::max()));
    if (interval > 0s) deadline = std::min(deadline, next_light_sweep_);

    if (sweeper.has_joins()) {
      co_await vendor::Delay(services_.reactor, kJoinBatchTime);
      co_await sweeper.program_joins();
    }
    if (sweeper.has_work() || now >= deadline) break;
    co_await news_.wait(deadline);
  }
  next_local_check_ = services_.reactor.now() + kLocalLinkPollInterval;
}

}  // namespace ibsmd::sm
