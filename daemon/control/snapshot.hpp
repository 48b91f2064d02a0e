#pragma once

#include "daemon/control/controller.hpp"

namespace ibsmd::control {

struct Problem {
  std::string kind;
  std::string text;
  std::string remedy;           // empty if the text has it
  std::vector<sm::Place> ends;  // of a link
};

std::vector<Problem> find_problems(Controller& controller);

// What a job may read while the reactor goes on.
struct Snapshot {
  // Only a master that has programmed its routes has one.
  explicit Snapshot(Controller& controller);

  const sm::Subnet& subnet() const { return view->subnet(); }

  std::shared_ptr<const sm::View> view;
  std::set<sm::Place> drained;
  std::set<sm::Place> held_down;
  std::vector<Problem> problems;
  WallTime time;
};

}  // namespace ibsmd::control
