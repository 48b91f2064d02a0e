#include "tests/support/world.hpp"

namespace ibsmd::support {

bool World::step(TimePoint deadline) {
  std::optional<TimePoint> earliest = fabric_.next_event();
  auto chosen = reactors_.end();
  for (auto reactor = reactors_.begin(); reactor != reactors_.end(); ++reactor) {
    const std::optional<TimePoint> due = (*reactor)->next_deadline();
    if (due && (!earliest || *due < *earliest)) {
      earliest = due;
      chosen = reactor;
    }
  }
  if (!earliest || *earliest > deadline) return false;
  clock_.advance_to(*earliest);
  const bool has_run =
      chosen == reactors_.end() ? fabric_.run_one_due_event() : (*chosen)->fire_one_due_timer();
  if (after_each_event) after_each_event();
  return has_run;
}

void World::run_for(Duration span) {
  run_until([] { return false; }, span);
}

bool World::run_until(const std::function<bool()>& done, Duration limit) {
  const TimePoint deadline = now() + limit;
  while (!done()) {
    if (!step(deadline)) {
      clock_.advance_to(deadline);
      return done();
    }
  }
  return true;
}

}  // namespace ibsmd::support
