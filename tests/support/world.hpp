#pragma once

#include <functional>
#include <vector>

#include "vendor/sim/fabric.hpp"

namespace ibsmd::support {

// A fabric on virtual time, and the reactors of the programs that run on it.
class World {
 public:
  explicit World(sim::Topology topology, std::uint64_t seed = 1)
      : fabric_(std::move(topology), clock_, seed) {}

  const vendor::Clock& clock() const { return clock_; }
  TimePoint now() const { return clock_.now(); }
  sim::Fabric& fabric() { return fabric_; }
  const sim::Fabric& fabric() const { return fabric_; }

  // Remove a reactor before destroying it. One that is removed and added again is a process that was
  // stopped and continued.
  void add(vendor::Reactor& reactor) { reactors_.push_back(&reactor); }
  void remove(vendor::Reactor& reactor) { std::erase(reactors_, &reactor); }

  // Handles the next event, of the fabric or of a reactor, moving the clock on to it.
  // False if none is due by `deadline`.
  bool step(TimePoint deadline = TimePoint::max());
  void run_for(Duration span);
  // Asks before each event. False if `limit` has passed first.
  bool run_until(const std::function<bool()>& done, Duration limit = std::chrono::seconds(60));

  // No program is in the middle of anything when it is called, so it may end one.
  std::function<void()> after_each_event;

 private:
  vendor::VirtualClock clock_;
  sim::Fabric fabric_;
  std::vector<vendor::Reactor*> reactors_;
};

}  // namespace ibsmd::support
