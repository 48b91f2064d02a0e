// The settings that belong to the subnet and not to one daemon, as text that can be stored and compared.
#pragma once

#include <map>
#include <span>
#include <string>

#include "config/setting.hpp"

namespace ibsmd::config {

inline constexpr std::string_view kPartitionListKey = "partitions.list";

struct SubnetSetting {
  std::string_view key;
  bool is_secret = false;
  std::function<std::string(const Config&)> print;
  // False, changing nothing, if print() cannot have given that text.
  std::function<bool(Config&, const std::string&)> parse;
  // "  name: value\n", for a YAML file.
  std::function<std::string(const std::string& text)> as_yaml;

  std::string default_text() const { return print({}); }
  // Whether it keeps somebody out.
  bool is_guard() const;
};

// Derived from the tables of options and structures. Those of a section are adjacent.
std::span<const SubnetSetting> subnet_settings();
// Null if there is none.
const SubnetSetting* find_subnet_setting(std::string_view key);

using SettingTexts = std::map<std::string, std::string, std::less<>>;  // by key

// Those that somebody wrote.
SettingTexts written_subnet_settings(const Config& config);

}  // namespace ibsmd::config
