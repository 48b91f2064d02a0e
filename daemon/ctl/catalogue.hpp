#pragma once

#include <vector>

#include "daemon/commands/usage.hpp"
#include "daemon/ctl/render.hpp"

namespace ibsmd::ctl {

struct Parameter {
  enum class Kind : std::uint8_t { kRequired, kOptional, kNumber, kFlag, kPath };

  std::string spelling;  // with dashes for an option
  Kind kind;
  std::string help;
};

// One of the table of commands, as the command line needs it.
struct Command {
  control::Usage usage;
  std::vector<Parameter> parameters;
  Renderer render;
};

std::vector<Command> catalogue();

}  // namespace ibsmd::ctl
