#pragma once

#include <span>

#include "config/setting.hpp"

namespace ibsmd::config {

constexpr std::string_view section_of(std::string_view key) { return key.substr(0, key.find('.')); }
constexpr std::string_view name_of(std::string_view key) { return key.substr(key.find('.') + 1); }

// A setting with its names. The YAML reader and printer and the command line all work from these.
struct Option {
  std::string_view key;  // "section.name"
  Scope scope;
  Setting setting;
  std::string_view help;
  std::string_view opensm_name;  // in opensm.conf
  std::string_view flags;        // such as "-p,--priority"; their values have OpenSM's spelling

  std::string_view section() const { return section_of(key); }
  std::string_view name() const { return name_of(key); }

  // Sets the member. Returns the cause and remedy if `text` is not one of its values.
  std::optional<std::string> apply(Config& config, std::string_view text, Spelling spelling) const;
};

// Those of a section are adjacent.
std::span<const Option> options();

// Null if there is none.
const Option* find_option(std::string_view key);
// Null if that option of OpenSM's is not one setting.
const Option* find_opensm_option(std::string_view name);

}  // namespace ibsmd::config
