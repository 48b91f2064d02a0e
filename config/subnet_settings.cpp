#include "config/subnet_settings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "config/options.hpp"
#include "config/yaml/structures.hpp"
#include "config/yaml/yaml.hpp"

namespace ibsmd::config {
namespace {

SubnetSetting subnet_setting_of(const Option& option) {
  const auto parse = [&option](Config& config, const std::string& text) {
    return option.setting.parse(config, text, Spelling::kNative);
  };
  return {option.key, option.setting.is_secret, option.setting.print, parse,
          [&option](const std::string& text) { return yaml_line(option, text); }};
}

SubnetSetting subnet_setting_of(const Structure& structure) {
  const auto as_yaml = [&structure](const std::string& text) {
    return fmt::format("  {}:{}\n", name_of(structure.key), text);
  };
  const auto parse = [&structure, as_yaml](Config& config, const std::string& text) {
    Draft draft;
    try {
      if (!text.empty()) read_yaml(fmt::format("{}:\n{}", section_of(structure.key), as_yaml(text)), {draft});
    } catch (const Error&) {
      return false;
    }
    if (draft.mistakes.empty()) structure.copy(draft.config, config);
    return draft.mistakes.empty();
  };
  return {structure.key, false, structure.print, parse, as_yaml};
}

std::vector<SubnetSetting> all_subnet_settings() {
  std::vector<SubnetSetting> all;
  for (const Option& option : options()) {
    if (option.scope != Scope::kLocal) all.push_back(subnet_setting_of(option));
  }
  for (const Structure& structure : structures()) {
    if (structure.copy) all.push_back(subnet_setting_of(structure));
  }
  std::ranges::stable_sort(all, {}, [](const SubnetSetting& setting) { return section_of(setting.key); });
  return all;
}

}  // namespace

bool SubnetSetting::is_guard() const {
  const std::string_view section = section_of(key);
  return section == "keys" || section == "partitions" || section == "election";
}

std::span<const SubnetSetting> subnet_settings() {
  static const std::vector<SubnetSetting> all = all_subnet_settings();
  return all;
}

const SubnetSetting* find_subnet_setting(std::string_view key) {
  const auto found = std::ranges::find(subnet_settings(), key, &SubnetSetting::key);
  return found == subnet_settings().end() ? nullptr : &*found;
}

SettingTexts written_subnet_settings(const Config& config) {
  SettingTexts texts;
  for (const SubnetSetting& setting : subnet_settings()) {
    std::string text = setting.print(config);
    if (text != setting.default_text() || config.provenance.written.contains(setting.key))
      texts.emplace(setting.key, std::move(text));
  }
  return texts;
}

}  // namespace ibsmd::config
