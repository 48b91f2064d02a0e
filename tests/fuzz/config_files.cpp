#include "tests/fuzz/config_files.hpp"

#include "config/assemble.hpp"
#include "config/opensm/files.hpp"
#include "config/opensm/options.hpp"
#include "config/options.hpp"
#include "config/text.hpp"
#include "config/vl_safety.hpp"
#include "config/yaml/yaml.hpp"
#include "sm/routing/router.hpp"
#include "tests/fuzz/bed.hpp"
#include "tests/fuzz/memory_file.hpp"

namespace ibsmd::fuzz {
namespace {

// Unlike config::assemble(), this follows no path in the text.
config::Draft draft_from(std::string_view bytes, const ConfigReader& read, const config::Config& base) {
  config::Draft draft{base};
  try {
    read(config::read_text_file(MemoryFile(bytes).path()), {draft, "file"});
  } catch (const config::Error& error) {
    draft.adopt(error);
  }
  return draft;
}

void require_clear_findings(const config::Mistakes& findings, std::string_view input) {
  const auto breaks =
      std::ranges::count_if(input, [](char letter) { return letter == '\n' || letter == '\r'; });
  for (const config::Mistake& finding : findings) {
    const bool is_plain =
        std::ranges::none_of(finding.message, [](unsigned char letter) { return letter < ' '; });
    require(!finding.message.empty() && is_plain, "a mistake is told in one line of text", finding.message);
    require(finding.line >= 0 && finding.line <= breaks + 1, "a mistake is on a line of the file",
            finding.text());
  }
}

void require_round_trip(const config::Config& config) {
  const std::string yaml = config::to_yaml(config);
  const config::Draft again = draft_from(yaml, config::read_yaml, {});
  if (!again.mistakes.empty())
    require(false, "a printed configuration is valid", again.mistakes.front().text() + "\n" + yaml);
  require(again.config == config, "a printed configuration reads back equal", yaml);
}

// Without all that names a file, a device or a network port.
config::Config confined(config::Config config) {
  config.port = {};
  config.routing.tables_file.clear();
  config.metrics = {};
  config.log.file.clear();
  return config;
}

}  // namespace

void check_config_file(std::string_view input, const ConfigReader& read, const config::Config& base) {
  config::Draft draft = draft_from(input, read, base);
  if (std::string error = routing::check_engines(draft.config.routing.engines).error; !error.empty())
    draft.refuse({"file"}, std::move(error));
  const bool is_valid = draft.mistakes.empty();
  if (is_valid) config::protect_routing_vls("dfsssp", draft);
  require_clear_findings(draft.mistakes, input);
  require_clear_findings(draft.warnings, input);
  if (!is_valid || draft.config == base) return;
  require_round_trip(draft.config);
  if (is_sampled(input)) require_daemon_to_run(small_fabric(), confined(draft.config));
}

void fuzz_yaml(std::string_view input) { check_config_file(input, config::read_yaml); }

void fuzz_opensm_conf(std::string_view input) {
  check_config_file(input, [](const std::string& text, const config::Source& source) {
    if (config::is_opensm_conf(text, "opensm.conf")) config::read_opensm_conf(text, source);
  });
}

void fuzz_partitions_conf(std::string_view input) {
  check_config_file(input, config::read_partitions_conf, {.qos = {.enabled = input.size() % 2 == 0}});
}

void fuzz_qos_policy_conf(std::string_view input) {
  config::Config base = config_with(kWithTenants);
  base.qos.enabled = true;
  check_config_file(input, config::read_qos_policy_conf, base);
}

// Each section, with every default.
Inputs yaml_seeds() {
  Inputs seeds;
  std::string_view section;
  for (const config::Option& option : config::options()) {
    if (std::exchange(section, option.section()) != option.section())
      seeds.push_back(fmt::format("{}:\n", section));
    const std::string value = option.setting.print({});
    seeds.back() += fmt::format("  {}: {}\n", option.name(),
                                option.setting.is_list ? "[" + value + "]" : '"' + value + '"');
  }
  return seeds;
}

// Every option, a few at a time.
Inputs opensm_conf_seeds() {
  constexpr std::size_t kOptionsPerSeed = 3;
  constexpr std::size_t kIgnoredPerSeed = 24;
  Inputs seeds;
  for (const bool is_honoured : {true, false}) {
    std::size_t count = 0;
    for (const auto& [name, status] : config::opensm_statuses()) {
      if ((status.support == config::Support::kHonoured) != is_honoured || name.starts_with('-')) continue;
      if (count++ % (is_honoured ? kOptionsPerSeed : kIgnoredPerSeed) == 0) seeds.emplace_back();
      seeds.back() += name + " 1\n";
    }
  }
  return seeds;
}

}  // namespace ibsmd::fuzz
