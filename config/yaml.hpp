#pragma once

#include <filesystem>
#include <string>

#include "config/config.hpp"
#include "config/mistake.hpp"

namespace ibsmd::config {

// What the file leaves out keeps its default. Throws Error, with every mistake in the file.
Config read_yaml_file(const std::filesystem::path& file);

// Every setting, keys included, with its help as a comment. It reads back equal.
std::string to_yaml(const Config& config);

}  // namespace ibsmd::config
