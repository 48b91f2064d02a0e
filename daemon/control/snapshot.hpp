#pragma once

#include "daemon/control/controller.hpp"
#include "daemon/problems.hpp"

namespace ibsmd::control {

using daemon::Problem;

// What a job may read while the reactor goes on.
struct Snapshot {
  // Only a master that has programmed its routes has one.
  explicit Snapshot(Controller& controller);

  const sm::Subnet& subnet() const { return view->subnet(); }
  // Null if its counters have not been read.
  const sm::PortTally* tally(sm::PortIndex port) const;

  std::shared_ptr<const sm::View> view;
  std::set<sm::Place> drained;
  std::set<sm::Place> held_down;
  std::vector<Problem> problems;
  std::shared_ptr<const sm::Tallies> tallies;
  daemon::StoredBaseline baseline;
  std::string master;  // its name; empty if there is none
  bool is_observer = false;
  WallTime time;
  TimePoint steady_time;
};

}  // namespace ibsmd::control
