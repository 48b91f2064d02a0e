#pragma once

#include <string>
#include <vector>

#include "sm/subnet/place.hpp"

namespace ibsmd::daemon {

class Daemon;

struct Problem {
  std::string kind;
  std::string text;
  std::string remedy;           // empty if the text has it
  std::vector<sm::Place> ends;  // of a link
};

// All that is wrong now, as far as this SM can tell.
std::vector<Problem> find_problems(const Daemon& daemon);

}  // namespace ibsmd::daemon
