#pragma once

#include <functional>

#include "config/draft.hpp"

namespace ibsmd::fuzz {

using ConfigReader = std::function<void(const std::string&, const config::Source&)>;

// Reads `input` as a file, on top of `base`. Each mistake must be one line that points into the file. What
// has none must print as YAML that reads back equal, and a daemon must run with it. No file that the input
// names is ever opened.
void check_config_file(std::string_view input, const ConfigReader& read, const config::Config& base = {});

}  // namespace ibsmd::fuzz
