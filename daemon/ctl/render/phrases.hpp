#pragma once

// What the files that turn results into text share.

#include <span>

#include <fmt/format.h>

#include "daemon/commands/commands.hpp"
#include "daemon/ctl/render/table.hpp"

namespace ibsmd::control {

std::string counted(double count, std::string_view one, std::string_view many);
std::string problems_hint(double count);
std::string sweep_text(const Json& sweep);
// Each with its remedy.
std::string problem_lines(const json::array& problems);
// Empty if all are shown.
std::string more_text(std::size_t all, std::size_t shown);
std::string map_page(const Json& result);

}  // namespace ibsmd::control
