#pragma once

#include "sm/health/link_problem.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::sm {

// A verdict on a cable between switches, as one master leaves it to the next.
struct HoldDown {
  LinkProblem::End one;
  LinkProblem::End other;
  LinkProblem::Kind kind = LinkProblem::Kind::kFlapping;
  std::string symptom;
  std::uint8_t convictions = 0;
  TimePoint pardon_at;
};

}  // namespace ibsmd::sm
