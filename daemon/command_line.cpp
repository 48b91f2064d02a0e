#include "daemon/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "config/text.hpp"
#include "config/vl_safety.hpp"
#include "daemon/records/cabling_report.hpp"
#include "daemon/simulation.hpp"
#include "daemon/version/version.hpp"
#include "sm/program/table_file.hpp"
#include "sm/routing/engines/engine.hpp"
#include "sm/routing/router.hpp"

namespace ibsmd::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultConfigFile = "/etc/ibsmd/ibsmd.yaml";

template <class Path>
void add_path(CLI::App& app, const std::string& flags, const char* kind, Path& path,
              const std::string& help) {
  // An unset shell variable must not quietly select a default.
  const auto not_empty = [](const std::string& text) -> std::string {
    return text.empty() ? "the path is empty" : "";
  };
  app.add_option_function<std::string>(
         flags, [&path](const std::string& text) { path = text; }, help)
      ->type_name(kind)
      ->check(not_empty);
}

void add_own_flags(CLI::App& app, CommandLine& line) {
  app.set_help_flag("-h,-?,--help", "Print this help, then exit.");
  app.set_version_flag("--version", "ibsmd " + version_and_commit());
  add_path(app, "-F,--config", "FILE", line.config_file,
           fmt::format("The configuration: YAML or an opensm.conf. Default: {}, if it exists and --state-dir "
                       "is not given.",
                       kDefaultConfigFile));
  add_path(app, "--state-dir", "DIR", line.state_dir,
           fmt::format("Where to keep state. Default: {}.", line.state_dir.string()));
  add_path(app, "--socket", "PATH", line.socket,
           "The control socket. Default: control.sock in the state folder.");
  add_path(app, "--simulate", "TOPOLOGY", line.simulate,
           "Manage a fabric simulated from an ibnetdiscover dump or an ibsim file.");
  app.add_flag("-o,--once", line.once, "Bring the subnet up, then exit: with 0 if it is up.");
  app.add_flag("--observe", line.observe, "Only read the fabric, beside any master, and change nothing.");
  add_path(app, "--trace", "FILE", line.trace, "Write the MADs sent and received to this pcap file.");
  app.add_flag("--trace-keys", line.traces_keys, "Leave the keys in the trace.")->needs("--trace");
  app.add_option("--trace-megabytes", line.trace_megabytes, "The size at which the trace ends. Default: 100.")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000))
      ->needs("--trace");
  app.add_flag("--check-config", line.check_config, "Report every mistake in the configuration, then exit.");
  app.add_flag("--print-config", line.print_config, "Print the configuration in force as YAML, then exit.");
  add_path(app, "-c,--create-config", "FILE", line.create_config, "The same, into a new file.");
}

std::string heading_for(config::Support support) {
  switch (support) {
    case config::Support::kHonoured:
      return "Settings, which override the file's";
    case config::Support::kMeaningless:
      return "OpenSM's flags that have no meaning here";
    default:
      return "OpenSM's flags that are not supported";
  }
}

void add_setting_flags(CLI::App& app, CommandLine& line) {
  for (const config::Flag& flag : config::flags()) {
    const std::string names(flag.names);
    const auto keep = [&line, names](const std::string& text) { line.settings[names] = text; };
    CLI::Option* const added =
        flag.takes_value ? app.add_option_function<std::string>(names, keep, flag.help)->type_name("VALUE")
                         : app.add_flag_callback(names, [keep] { keep(""); }, flag.help);
    added->group(heading_for(flag.support));
  }
}

std::optional<fs::path> file_to_read(const CommandLine& line) {
  if (line.config_file || !line.default_config_file) return line.config_file;
  // A file that may exist but is out of reach must be reported, not skipped.
  std::error_code ignored;
  const bool is_absent =
      fs::symlink_status(*line.default_config_file, ignored).type() == fs::file_type::not_found;
  return is_absent ? std::nullopt : line.default_config_file;
}

// OpenSM passes over a name that it does not know, and a newer version's engine must not stop a start.
void drop_unknown_engines(const config::Place& place, config::Draft& draft) {
  std::erase_if(draft.config.routing.engines, [&](const std::string& name) {
    if (routing::is_engine_name(name)) return false;
    draft.warn(place, fmt::format("unknown routing engine {} is passed over, as in OpenSM; mend or remove it",
                                  config::excerpt(name)));
    return true;
  });
}

void check_routing(config::Draft& draft) {
  const config::Routing& routing = draft.config.routing;
  const config::Place place = draft.place_of("routing.engines");
  if (draft.has_opensm_conf && place.line != 0) drop_unknown_engines(place, draft);
  const routing::EngineCheck check = routing::check_engines(routing.engines);
  if (!check.error.empty()) draft.refuse(place, check.error);
  for (const std::string& warning : check.warnings) draft.warn(place, warning);

  const auto layered = std::ranges::find_if(routing.engines, routing::may_use_vls);
  if (layered != routing.engines.end()) config::protect_routing_vls(*layered, draft);
}

bool depends_on_table_file(const std::vector<std::string>& engines) {
  return std::ranges::count(engines, routing::kNoFallback) != 0 &&
         std::ranges::all_of(engines, [](const std::string& name) {
           return name == "file" || routing::find_engine(name) == nullptr;
         });
}

// A run reads the file when it first routes, and passes over the engine if it cannot.
config::Mistakes check_table_file(const config::Routing& routing) {
  if (std::ranges::count(routing.engines, "file") == 0) return {};
  sm::TableFile file;
  // load_config() has warned of one that is missing.
  if (!config::is_absent(routing.tables_file)) file = sm::read_table_file(routing.tables_file);
  if (file.dump || !depends_on_table_file(routing.engines)) return file.findings;
  file.findings.push_back(
      {"routing.engines", 0,
       "no routes would be programmed, since no_fallback allows only the engine named file; "
       "supply its tables, or name another engine"});
  throw config::Error(std::move(file.findings));
}

void mention_unread_opensm_conf(const config::Inputs& inputs, config::Draft& draft) {
  if (inputs.file || !inputs.succeeds_opensm) return;
  for (const fs::path& folder : inputs.opensm_folders) {
    std::error_code ignored;
    if (!fs::exists(folder / "opensm.conf", ignored)) continue;
    draft.warn({folder / "opensm.conf"}, "is not read; name it with -F to keep its settings and keys");
  }
}

}  // namespace

std::variant<CommandLine, ExitCode> parse_command_line(std::span<const char* const> arguments,
                                                       std::ostream& out, std::ostream& errors) {
  CommandLine line;
  CLI::App app("An InfiniBand subnet manager and subnet administrator.", "ibsmd");
  app.option_defaults()->take_last();
  app.allow_extras();
  add_own_flags(app, line);
  add_setting_flags(app, line);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error, out, errors);
    errors << "ibsmd: " << error.what() << "; see ibsmd --help\n";
    return kUsageError;
  }
  // CLI11's own message would repeat the value of a mistyped --smkey.
  if (const std::vector<std::string> extras = app.remaining(); !extras.empty()) {
    errors << "ibsmd: " << config::name_excerpt(extras.front()) << " is not expected; see ibsmd --help\n";
    return kUsageError;
  }
  line.has_own_socket = !line.socket.empty();
  if (line.socket.empty()) line.socket = line.state_dir / "control.sock";
  line.has_own_state_dir = app.count("--state-dir") != 0;
  if (!line.has_own_state_dir) line.default_config_file = kDefaultConfigFile;
  return line;
}

config::Loaded load_config(const CommandLine& command_line) {
  const config::Inputs inputs{.file = file_to_read(command_line),
                              .flags = command_line.settings,
                              .succeeds_opensm = !command_line.has_own_state_dir && !command_line.simulate};
  config::Draft draft = config::assemble(inputs);
  mention_unread_opensm_conf(inputs, draft);
  check_routing(draft);
  return config::finish(std::move(draft));
}

std::vector<std::string> check_config(const CommandLine& command_line, const config::Loaded& loaded) {
  std::vector<std::string> warnings;
  for (const config::Mistake& warning : loaded.warnings) warnings.push_back(warning.text());
  for (const config::Mistake& finding : check_table_file(loaded.config.routing))
    warnings.push_back(finding.text());
  if (!loaded.config.cabling.plan.empty()) NamedPlan::read(loaded.config.cabling.plan);
  if (command_line.simulate) {
    std::ranges::move(load_simulation(*command_line.simulate, loaded.config.port).warnings,
                      std::back_inserter(warnings));
  }
  return warnings;
}

}  // namespace ibsmd::daemon
