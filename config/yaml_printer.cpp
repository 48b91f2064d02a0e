#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include "config/options.hpp"
#include "config/yaml.hpp"

namespace ibsmd::config {
namespace {

constexpr std::string_view kHeading =
    "# Settings for ibsmd. Any that is left out keeps its default, and flags override them all.\n"
    "# Check this file with `ibsmd --check-config -F FILE`. SIGHUP makes the daemon read it again.\n";

// Quoted if YAML needs it.
std::string scalar(const std::string& text) {
  YAML::Emitter emitter;
  emitter << text;
  return emitter.c_str();
}

std::string comment_on(const Option& option) {
  std::string comment =
      fmt::format("  # {}\n  # Takes {}.", option.help, option.setting.expected(Spelling::kNative));
  if (!option.flags.empty())
    comment += fmt::format(" Flag: {}.", option.flags.substr(0, option.flags.find(',')));
  if (!option.opensm_name.empty()) comment += fmt::format(" In OpenSM: {}.", option.opensm_name);
  return comment;
}

}  // namespace

std::string to_yaml(const Config& config) {
  std::string yaml(kHeading);
  std::string_view section;
  for (const Option& option : options()) {
    if (option.section() != section) yaml += fmt::format("\n{}:", section = option.section());
    const std::string text = option.setting.print(config);
    yaml += fmt::format("\n{}\n  {}: {}\n", comment_on(option), option.name(),
                        option.setting.is_list ? "[" + text + "]" : scalar(text));
  }
  return yaml;
}

}  // namespace ibsmd::config
