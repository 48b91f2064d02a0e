#include <algorithm>

#include "config/opensm/options.hpp"
#include "config/opensm/reading.hpp"
#include "config/options.hpp"
#include "config/text.hpp"
#include "config/values.hpp"

namespace ibsmd::config {
namespace {

// "NAME VALUE" or "NAME=VALUE"
std::pair<std::string, std::string_view> name_and_value(std::string_view line) {
  auto [name, value] = cut(line, " \t=");
  if (value.starts_with('=')) value = trim(value.substr(1));
  return {lower_case(name), unquoted(value)};
}

bool is_option_name(std::string_view name) {
  return !name.empty() && name[0] >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
}

bool concerns_isolation(std::string_view name) {
  constexpr std::array kWords{"key", "partition", "part_enforce", "tenant", "trust", "allowed"};
  return std::ranges::any_of(kWords, [&](const char* word) { return name.find(word) != name.npos; });
}

// Empty if none is near.
std::string_view nearest_option(std::string_view name) {
  std::string_view nearest;
  std::size_t to_beat = 3;
  for (const auto& [known, status] : opensm_statuses()) {
    if (std::max(name.size(), known.size()) - std::min(name.size(), known.size()) >= to_beat) continue;
    if (const std::size_t distance = edit_distance(name, known); distance < to_beat) {
      to_beat = distance;
      nearest = known;
    }
  }
  return nearest;
}

// It may be a newer version's, which is harmless, or a misspelling of one that keeps tenants apart.
void judge_unknown(std::string_view name, std::string_view value, const Source& source, int line) {
  const Draft& draft = source.draft;
  const bool will_be_listed = std::max(draft.warnings.size(), draft.mistakes.size()) < kMostFindings;
  if (!will_be_listed)
    return source.refuse(line, "too many options are unknown; check that this is an opensm.conf");
  const std::string_view nearest = nearest_option(name);
  const std::string remedy = nearest.empty() ? "remove it" : fmt::format("did you mean {}?", nearest);
  const bool is_off = ForeignOption{.defaults = "0|false|(null)"}.is_default(value);
  if (!is_off && (concerns_isolation(name) || concerns_isolation(nearest))) {
    source.refuse(line, fmt::format("unknown option {} may concern isolation or keys, so it is not safe to "
                                    "ignore; {}",
                                    name_excerpt(name), remedy));
  } else {
    source.warn(line, fmt::format("unknown option {} is ignored; {}", name_excerpt(name), remedy));
  }
}

}  // namespace

// By a vote of the lines, so that one mistake does not get a file read in the wrong format.
bool is_opensm_conf(std::string_view text, const std::filesystem::path& file) {
  const std::vector<Line> lines = content_lines(text);
  if (lines.empty()) return file.extension() == ".conf";
  std::ptrdiff_t lead = 0;
  for (const Line& line : lines) {
    const auto [name, value] = name_and_value(line.text);
    if (name.ends_with(':') || value.starts_with(':')) {
      --lead;
    } else if (opensm_statuses().contains(name)) {
      ++lead;
    }
  }
  return lead > 0;
}

void read_opensm_conf(std::string_view text, const Source& source) {
  OpenSmValues values;
  std::map<std::string, std::optional<std::string>> as_opensm_reads;
  for (const Line& line : content_lines(text)) {
    const auto [name, value] = name_and_value(line.text);
    const auto status = opensm_statuses().find(name);
    if (!is_option_name(name)) {
      source.refuse(line.number,
                    fmt::format("{} is not an option; in opensm.conf, write a name, a space and a value",
                                name_excerpt(line.text)));
    } else if (status == opensm_statuses().end()) {
      judge_unknown(name, value, source, line.number);
    } else {
      const Option* const option = find_opensm_option(name);
      const bool adds = option != nullptr && option->setting.is_repeated;
      const auto update = [adds](std::string& so_far, std::string_view more) {
        adds && !so_far.empty() ? so_far.append(",").append(more) : so_far.assign(more);
      };
      OpenSmValue& kept = values[name];
      if (!adds && kept.place.line != 0 && kept.text != value &&
          status->second.support != Support::kMeaningless) {
        source.warn(line.number,
                    fmt::format("this {} replaces that on line {}; keep one", name, kept.place.line));
      }
      update(kept.text, value);
      kept.place = source.at(line.number);
      if (status->second.support != Support::kHonoured) continue;
      std::optional<std::string>& reading = as_opensm_reads[name];
      if (auto taken = opensm_value_in(line.text, name))
        update(reading ? *reading : reading.emplace(), *taken);
    }
  }
  for (const auto& [name, reading] : as_opensm_reads)
    compare_readings(name, values[name], reading, source.draft);
  apply_opensm_values(std::move(values), source.draft);
}

}  // namespace ibsmd::config
