#pragma once

#include <vector>

#include "daemon/commands/usage.hpp"

namespace ibsmd::ctl {

struct Parameter {
  enum class Kind : std::uint8_t { kRequired, kOptional, kNumber, kFlag, kPath, kUpload, kWords };

  std::string spelling;  // with dashes for an option
  Kind kind;
  std::string help;
};

// One of the table of commands, as the command line needs it.
struct Command {
  control::Usage usage;
  std::vector<Parameter> parameters;
  std::string (*render)(const control::Json& result);
};

std::vector<Command> catalogue();

}  // namespace ibsmd::ctl
