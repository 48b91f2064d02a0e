#pragma once

#include <vector>

#include "daemon/ctl/render.hpp"

namespace ibsmd::ctl {

struct Parameter {
  enum class Kind : std::uint8_t { kRequired, kOptional, kNumber, kFlag, kPath };

  std::string name;  // with dashes for an option; without them, it is also the name in the request
  Kind kind;
  std::string help;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::string example;
  std::string (*render)(const json::value& result);
  bool may_be_slow = false;
};

std::vector<Command> catalogue();

}  // namespace ibsmd::ctl
