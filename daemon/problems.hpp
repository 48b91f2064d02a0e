#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sm/health/link_problem.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::daemon {

class Daemon;

struct Problem {
  std::string kind;
  std::string text;
  std::string remedy;           // empty if the text has it
  std::vector<sm::Place> ends;  // of its cables; port 0 for a whole node
  // For what is missing.
  std::optional<WallTime> since;
  std::uint64_t lost_mbps = 0;  // between switches
};

Problem problem_of(const sm::LinkProblem& link);
// The cables that flap, err, or run slower than they should.
std::vector<sm::LinkProblem> find_link_problems(const Daemon& daemon);
// All that is wrong now, as far as this SM can tell.
std::vector<Problem> find_problems(const Daemon& daemon);

}  // namespace ibsmd::daemon
