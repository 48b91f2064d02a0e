#pragma once

// Each command's result, as text for people.

#include "daemon/ctl/table.hpp"

namespace ibsmd::ctl {

using Renderer = std::string (*)(const json::value& result);

// Every command in the table has one, or this does not compile.
Renderer renderer_of(std::string_view name);
std::string map_page(const json::value& result);

}  // namespace ibsmd::ctl
