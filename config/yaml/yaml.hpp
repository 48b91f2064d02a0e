#pragma once

#include <string>

#include "config/draft.hpp"

namespace ibsmd::config {

// Sets what the text gives, and reports every mistake. Throws Error if it is not YAML at all.
void read_yaml(const std::string& text, const Source& source);

// Every setting, keys included, with its help as a comment. It reads back equal. One that the fabric would
// decide stays in a comment, since writing it out would take that choice away.
std::string to_yaml(const Config& config);

struct Option;
// "  name: value\n"
std::string yaml_line(const Option& option, const std::string& text);

}  // namespace ibsmd::config
