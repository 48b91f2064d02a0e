#include "config/opensm/reading.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/core.h>

#include "config/options.hpp"
#include "config/text.hpp"
#include "config/yaml/structures.hpp"

namespace ibsmd::config {
namespace {

enum class ValueKind { kBoolean, kNumber, kEnforcement, kText };

ValueKind kind_of(std::string_view option) {
  constexpr std::array<std::string_view, 10> kTexts{
      "pid_file", "_mask",     "_delay",           "cc_cct", "routing_engine",
      "log_file", "lfts_file", "allowed_sm_guids", "vlarb",  "sl2vl"};
  const Option* const setting = find_opensm_option(option);
  if (option == "part_enforce") return ValueKind::kEnforcement;
  if (option == "no_partition_enforcement" || option == "perfmgr" ||
      (setting != nullptr && setting->setting.is_switch))
    return ValueKind::kBoolean;
  const bool is_text =
      (setting != nullptr && setting->setting.is_repeated) ||
      std::ranges::count(kFileOptions, option, &FileOption::opensm_name) != 0 ||
      std::ranges::any_of(kTexts, [&](auto name) { return option.find(name) != option.npos; });
  return is_text ? ValueKind::kText : ValueKind::kNumber;
}

// Only settings of the daemon itself are harmless. Routes in use are kept, whichever engine is named.
Stakes stakes_of(std::string_view option) {
  constexpr std::array<std::string_view, 9> kHarmless{
      "process.",      "congestion.window",     "log.",      "smps.", "health.", "routing.engines",
      "routing.roots", "subnet.sweep_interval", "election.p"};
  const std::string& key = opensm_statuses().find(option)->second.note;
  const bool is_harmless = std::ranges::any_of(kHarmless, [&](auto start) { return key.starts_with(start); });
  return is_harmless ? Stakes::kHarmless : Stakes::kAccessOrTraffic;
}

bool is_enforcement(std::string_view text) {
  return text == "both" || text == "in" || text == "out" || text == "off";
}

// What comes of one option alone. Nothing if ibsmd refuses the value.
std::optional<std::pair<Config, std::string>> outcome_of(std::string_view option, const Place& place,
                                                         const std::optional<std::string>& text) {
  Draft draft;
  const Option* const setting = find_opensm_option(option);
  if (text && place.line == 0 && setting != nullptr) {
    if (setting->apply(draft.config, *text, Spelling::kOpenSm)) return std::nullopt;
  } else if (text) {
    apply_opensm_values({{std::string(option), {*text, place}}}, draft);
  }
  if (!draft.mistakes.empty()) return std::nullopt;
  std::string file;
  for (const FileOption& each : kFileOptions) {
    if (draft.*each.file) file = (draft.*each.file)->path;
  }
  return std::pair(std::move(draft.config), std::move(file));
}

std::string shown(std::string_view option, std::string_view text) {
  const Option* const setting = find_opensm_option(option);
  if (setting != nullptr && setting->setting.is_secret) return "one key";
  if (kind_of(option) == ValueKind::kBoolean)
    return Boolean::parse(text, Spelling::kOpenSm) == true ? "TRUE" : "FALSE";
  return excerpt(text);
}

std::string_view spelling_of(std::string_view option) {
  switch (kind_of(option)) {
    case ValueKind::kBoolean:
      return "TRUE or FALSE in capitals";
    case ValueKind::kNumber:
      return "a number with no unit or colons";
    case ValueKind::kEnforcement:
      return "both, in, out or off in lower case";
    default:
      return "the value, with no # in it and names in lower case";
  }
}

// OpenSM passes over a name that is not exactly an engine's.
std::string engines_found_in(std::string_view list) {
  std::string found;
  for (const std::string_view name : split(list, ", \t")) {
    if (name == lower_case(name) || name == "torus-2QoS")
      found += fmt::format("{}{}", found.empty() ? "" : ",", name);
  }
  return found;
}

}  // namespace

void report_readings(const Source& source, int line, Stakes stakes, const Readings& readings) {
  if (stakes == Stakes::kHarmless) {
    return source.warn(line, fmt::format("ibsmd will {}, but OpenSM {}; {}", readings.ours, readings.opensms,
                                         readings.remedy));
  }
  source.refuse(line, fmt::format("ibsmd would {}, but OpenSM {}, so access or traffic could change; {}",
                                  readings.ours, readings.opensms, readings.remedy));
}

std::optional<std::string> opensm_value_in(std::string_view line, std::string_view option) {
  const auto [name, rest] = cut(cut(line, "#").first, " \t");
  if (name != option) return std::nullopt;
  const std::string value(unquoted(rest));
  switch (kind_of(option)) {
    case ValueKind::kBoolean:
      return value == "TRUE" ? "TRUE" : "FALSE";
    case ValueKind::kEnforcement:
      return is_enforcement(value) ? value : "both";
    case ValueKind::kNumber: {
      char* end = nullptr;
      std::strtoull(value.c_str(), &end, 0);
      // NVIDIA's SM takes a list of ports.
      const bool is_whole = *end == '\0' || (option == "guid" && *end == ',');
      return is_whole ? std::optional(value) : std::nullopt;
    }
    default:
      return option == "routing_engine" ? engines_found_in(value) : value;
  }
}

std::optional<std::string> opensm_value_of_flag(std::string_view text, std::string_view option) {
  const std::string value(text);
  switch (kind_of(option)) {
    case ValueKind::kEnforcement:
      return is_enforcement(value) ? std::optional(value) : std::nullopt;
    case ValueKind::kNumber: {
      // It takes the digits, and drops what follows them.
      const Option* const setting = find_opensm_option(option);
      if (setting != nullptr && setting->setting.is_hex)
        return Hex64::print(std::strtoull(value.c_str(), nullptr, 16));
      return Number::print(std::strtoull(value.c_str(), nullptr, 0));
    }
    default:
      return option == "routing_engine" ? engines_found_in(value) : value;
  }
}

void compare_readings(std::string_view option, const OpenSmValue& ours,
                      const std::optional<std::string>& opensms, Draft& draft) {
  if (ours.text == opensms) return;
  const auto outcome = outcome_of(option, ours.place, ours.text);
  if (!outcome || outcome == outcome_of(option, ours.place, opensms)) return;

  const bool is_flag = ours.place.line == 0;
  const std::string mine = shown(option, ours.text);
  std::string theirs = fmt::format("skips this {}", is_flag ? "flag" : "line");
  if (opensms) theirs = "takes it as " + (mine == "one key" ? "another" : shown(option, *opensms));
  const std::string name = is_flag ? "" : fmt::format("{}, a space and ", option);
  // With a port's GUID cut short OpenSM does not start, so no site has lived with that.
  const Stakes stakes = is_flag && option == "guid" ? Stakes::kHarmless : stakes_of(option);
  report_readings({draft, ours.place.source}, ours.place.line, stakes,
                  {fmt::format("take {} as {}", option, mine), theirs,
                   fmt::format("write what you mean as {}{}", name, spelling_of(option))});
}

std::optional<Blemish> find_blemish(std::string_view bytes, CarriageReturn carriage_return) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return Blemish{1, "the encoding UTF-16"};
  for (int number = 1; !bytes.empty(); ++number) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
    const std::string_view content = line.substr(0, line.find('#'));
    if (content.starts_with("\xEF\xBB\xBF")) return Blemish{number, "a byte order mark"};
    if (content.find("\xC2\xA0") != content.npos) return Blemish{number, "a no-break space"};
    if (line.find('\r') < line.find_last_not_of('\r') && line.find_last_not_of('\r') != line.npos)
      return Blemish{number, "a line end of CR alone"};
    if (carriage_return == CarriageReturn::kIsText && content.ends_with('\r'))
      return Blemish{number, "a Windows line end"};
  }
  return std::nullopt;
}

}  // namespace ibsmd::config
