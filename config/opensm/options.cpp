#include "config/opensm/options.hpp"

#include <algorithm>

#include "config/options.hpp"
#include "config/properties.hpp"
#include "config/yaml/structures.hpp"

namespace ibsmd::config {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kUnset = "(null)";
constexpr Milliseconds kOpenSmPollInterval = 10s;
constexpr std::uint64_t kOpenSmPolls = 4;

// Options that do not map to one setting alone, with what they become.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kTranslated{{
    {"sminfo_polling_timeout", "election.poll_interval"},
    {"polling_retry_number", "election.patience"},
    {"no_partition_enforcement", "partitions.enforcement"},
    {"log_flags", "log.level"},
    {"log_max_size", "log.max_megabytes"},
    {"perfmgr", "health.reset_full_counters"},
    {"perfmgr_sweep_time_s", "health.poll_interval"},
}};

std::string vl_option_name(const PortKind& kind, const Property<VlTables>& property) {
  return fmt::format("{}{}", kind.opensm_prefix, property.opensm_name);
}

std::map<std::string, OpenSmStatus, std::less<>> all_statuses() {
  std::map<std::string, OpenSmStatus, std::less<>> all;
  const auto honour = [&](std::string_view name, std::string_view key) {
    if (!name.empty()) all.emplace(name, OpenSmStatus{Support::kHonoured, std::string(key)});
  };
  for (const Option& option : options()) honour(option.opensm_name, option.key);
  for (const FileOption& option : kFileOptions) honour(option.opensm_name, option.key);
  for (const auto& [name, key] : kTranslated) honour(name, key);
  for (const PortKind& kind : kPortKinds) {
    for (const auto& property : vl_properties()) {
      honour(vl_option_name(kind, property), fmt::format("{}.{}", kind.key, property.name));
    }
  }
  for (const ForeignOption& option : foreign_options()) {
    all.emplace(option.name, OpenSmStatus{option.support, std::string(option.note)});
  }
  return all;
}

// Each step takes the values that it knows.
class Translator {
 public:
  Translator(OpenSmValues values, Draft& draft) : values_(std::move(values)), draft_(draft) {}

  void apply() {
    apply_log_flags();
    apply_log_size();
    apply_perfmgr();
    apply_settings();
    apply_vl_tables();
    apply_files();
    apply_polling();
    if (take_as("no_partition_enforcement", Boolean{}) == true) {
      draft_.config.partitions.enforcement = Enforcement::kOff;
    }
    judge_the_rest();
  }

 private:
  std::optional<OpenSmValue> take(std::string_view name) {
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional(std::move(values_.extract(found).mapped()));
  }

  template <class Type>
  auto take_as(std::string_view name, const Type& type) -> decltype(type.parse({}, {})) {
    const std::optional<OpenSmValue> given = take(name);
    if (!given) return std::nullopt;
    last_place_ = given->place;
    const auto value = type.parse(given->text, Spelling::kOpenSm);
    if (!value) draft_.refuse(given->place, cannot_be(name, given->text, type.expected(Spelling::kOpenSm)));
    return value;
  }

  // The text that means to `option` what `value` means in opensm.conf. Nothing leaves the setting as it is.
  std::optional<std::string> adapted(const Option& option, const OpenSmValue& value) {
    std::string text = value.text;
    if (text == kUnset && !option.setting.is_hex) return std::nullopt;
    // Every generated file says this, and it is no place for another program's log.
    if (option.key == "log.file" && text == "/var/log/opensm.log") return std::nullopt;
    if (option.key == "port.guid" && text.find(',') != std::string::npos) {
      draft_.warn(value.place, "ibsmd manages from one port, so only the first GUID is used");
      text = std::string(cut(text, ",").first);
    }
    const auto number = Number{0, ~0ULL}.parse(text, Spelling::kOpenSm);
    // NVIDIA's default, which leaves the devices as they are.
    if (option.key == "links.fdr10" && number == 255) return std::nullopt;
    if (option.setting.is_hex && number) return Hex64::print(*number);
    constexpr auto kMostVls = static_cast<std::uint64_t>(wire::Vls::k15);
    if (option.key == "links.max_lanes" && number > kMostVls) return Number::print(kMostVls);
    return text;
  }

  // OpenSM runs with a bad value of these, and the default changes nothing.
  bool is_dispensable(const Option& option) const {
    const bool is_idle =
        option.section() == "congestion" && !option.setting.is_switch && !draft_.config.congestion.enabled;
    return is_idle || option.key == "links.fdr10" || option.key == "links.extended_speeds2";
  }

  void apply_settings() {
    for (const Option& option : options()) {
      const std::optional<OpenSmValue> value = take(option.opensm_name);
      const std::optional<std::string> text = value ? adapted(option, *value) : std::nullopt;
      if (!text) continue;
      draft_.places[std::string(option.key)] = value->place;
      // Only flags take bare hexadecimal digits. In the file OpenSM does not, so such a key was never in
      // force.
      const Spelling spelling = option.setting.is_hex ? Spelling::kNative : Spelling::kOpenSm;
      if (auto problem = option.apply(draft_.config, *text, spelling)) {
        problem->replace(0, option.key.size(), option.opensm_name);
        is_dispensable(option) ? draft_.warn(value->place, *problem + "; until then it is left out")
                               : draft_.refuse(value->place, *problem);
      }
    }
  }

  void apply_vl_tables() {
    for (const PortKind& kind : kPortKinds) {
      for (const auto& property : vl_properties()) {
        const std::optional<OpenSmValue> value = take(vl_option_name(kind, property));
        if (!value || value->text == kUnset || value->text == "-1") continue;
        draft_.places[fmt::format("{}.{}", kind.key, property.name)] = value->place;
        property.read(draft_.config.qos.*kind.tables, value->text, Spelling::kOpenSm,
                      {draft_, value->place.source}, value->place.line);
      }
    }
  }

  void apply_files() {
    for (const FileOption& option : kFileOptions) {
      const std::optional<OpenSmValue> value = take(option.opensm_name);
      if (!value) continue;
      const bool is_in_file = value->place.line != 0;
      if (value->text.empty()) {
        draft_.refuse(value->place, fmt::format("{} has no value; write a path", option.opensm_name));
      } else if (value->text != kUnset || !is_in_file) {
        draft_.*option.file = NamedFile{value->text, value->place, is_in_file};
      }
    }
  }

  // OpenSM's defaults wait 40 s for a dead master. Nobody chose that, so ibsmd's own stand.
  void apply_polling() {
    const auto interval = take_as("sminfo_polling_timeout", Time{10ms, 10min}).value_or(kOpenSmPollInterval);
    const auto polls = take_as("polling_retry_number", Number{0, 1000}).value_or(kOpenSmPolls);
    if (interval == kOpenSmPollInterval && polls == kOpenSmPolls) return;
    Election& election = draft_.config.election;
    election.poll_interval = interval;
    election.patience = std::min<Milliseconds>(interval * std::max<std::uint64_t>(polls, 2), 1h);
    if (election.patience <= Election{}.patience) return;
    draft_.warn(last_place_,
                fmt::format("a standby will wait {} for a silent master; remove sminfo_polling_timeout "
                            "and polling_retry_number to make it {}",
                            Time::print(election.patience), Time::print(Election{}.patience)));
  }

  void apply_log_flags() {
    const auto flags = take_as("log_flags", HexNumber{{0, 0xFF}});
    if (!flags) return;
    // From the lowest bit: errors, information, then ever more detail.
    constexpr std::array kLevels{LogLevel::kError, LogLevel::kWarning, LogLevel::kInfo, LogLevel::kInfo};
    draft_.config.log.level = *flags < kLevels.size() ? kLevels.at(*flags) : LogLevel::kDebug;
  }

  // Zero sets no limit there, but here a log always has one.
  void apply_log_size() {
    const std::uint64_t megabytes = take_as("log_max_size", Number{0, 1'000'000}).value_or(0);
    if (megabytes != 0) draft_.config.log.max_megabytes = static_cast<std::uint32_t>(megabytes);
  }

  // Every generated opensm.conf turns the performance manager off. Reading counters harms nobody and goes on,
  // but such a site's counters belong to some other tool.
  void apply_perfmgr() {
    const auto seconds = take_as("perfmgr_sweep_time_s", Number{0, 65535}).value_or(0);
    const std::optional<bool> is_on = take_as("perfmgr", Boolean{});
    if (!is_on) return;
    Health& health = draft_.config.health;
    health.reset_full_counters = *is_on;
    draft_.places["health.reset_full_counters"] = last_place_;
    if (*is_on && seconds != 0) health.poll_interval = std::chrono::seconds(seconds);
  }

  void judge_the_rest() {
    for (const ForeignOption& option : foreign_options()) {
      const std::optional<OpenSmValue> value = take(option.name);
      if (!value || option.support == Support::kMeaningless || option.is_default(value->text)) continue;
      const std::string_view name = value->place.line == 0 ? "this flag" : option.name;
      if (option.support == Support::kUnsupported) {
        draft_.warn(value->place, fmt::format("{} is not supported, and is ignored: {}", name, option.note));
      } else {
        draft_.refuse(value->place,
                      fmt::format("{} is not supported, and is not safe to ignore: {}; remove it "
                                  "if you can do without",
                                  name, option.note));
      }
    }
  }

  OpenSmValues values_;
  Draft& draft_;
  Place last_place_;  // of what take_as() last found
};

}  // namespace

const std::map<std::string, OpenSmStatus, std::less<>>& opensm_statuses() {
  static const auto all = all_statuses();
  return all;
}

void apply_opensm_values(OpenSmValues values, Draft& draft) { Translator(std::move(values), draft).apply(); }

}  // namespace ibsmd::config
