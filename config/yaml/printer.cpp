#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include "config/options.hpp"
#include "config/yaml/structure_printers.hpp"
#include "config/yaml/structures.hpp"
#include "config/yaml/yaml.hpp"

namespace ibsmd::config {
namespace {

constexpr std::string_view kHeading =
    "# Settings for ibsmd. Any that is left out keeps its default, and flags override them all.\n"
    "# Check this file with `ibsmd --check-config -F FILE`. SIGHUP makes the daemon read it again.\n"
    "# A value in a comment is for a cold fabric. Unless you write it, a running fabric keeps what it has.\n";

// Quoted if YAML needs it.
std::string scalar(const std::string& text) {
  if (!std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }))
    return in_quotes(text);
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

std::string print_option(const Option& option, const Config& config) {
  const std::string text = option.setting.print(config);
  const bool is_left_open = option.scope == Scope::kAdopted && text == option.setting.print({}) &&
                            !config.provenance.written.contains(option.key);
  return fmt::format("\n{}\n{}", comment_on(option),
                     yaml_line(option, text).insert(2, is_left_open ? "# " : ""));
}

// One that is unset is shown by an example, in a comment.
std::string print_structure(const Structure& structure, const Config& config) {
  const std::string text = structure.print(config);
  if (!text.empty()) return fmt::format("\n  # {}\n  {}:{}\n", structure.help, name_of(structure.key), text);
  return fmt::format("\n  # {}\n  # {}: {}\n", structure.help, name_of(structure.key), structure.example);
}

}  // namespace

std::string yaml_line(const Option& option, const std::string& text) {
  return fmt::format("  {}: {}\n", option.name(), option.setting.is_list ? "[" + text + "]" : scalar(text));
}

std::string to_yaml(const Config& config) {
  std::string yaml(kHeading);
  const std::span<const Option> all = options();
  for (auto option = all.begin(); option != all.end();) {
    const std::string_view section = option->section();
    yaml += fmt::format("\n{}:", section);
    for (; option != all.end() && option->section() == section; ++option)
      yaml += print_option(*option, config);
    for (const Structure& structure : structures()) {
      if (section_of(structure.key) == section) yaml += print_structure(structure, config);
    }
  }
  return yaml;
}

}  // namespace ibsmd::config
