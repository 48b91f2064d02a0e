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

  std::shared_ptr<const sm::View> view;
  std::set<sm::Place> drained;
  std::set<sm::Place> held_down;
  std::vector<Problem> problems;
  std::string master;  // its name; empty if there is none
  WallTime time;
};

}  // namespace ibsmd::control
