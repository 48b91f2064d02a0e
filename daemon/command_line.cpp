#include "daemon/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "config/options.hpp"
#include "config/yaml.hpp"
#include "sm/routing/router.hpp"

namespace ibsmd::daemon {
namespace {

namespace fs = std::filesystem;
using config::Spelling;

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
  app.set_version_flag("--version", "ibsmd " IBSMD_VERSION);
  add_path(app, "-F,--config", "FILE", line.config_file,
           fmt::format("The configuration. Default: {}, if it exists and --state-dir is not given.",
                       kDefaultConfigFile));
  add_path(app, "--state-dir", "DIR", line.state_dir,
           fmt::format("Where to keep state. Default: {}.", line.state_dir.string()));
  add_path(app, "--socket", "PATH", line.socket,
           "The control socket. Default: control.sock in the state folder.");
  add_path(app, "--simulate", "TOPOLOGY", line.simulate,
           "Manage a fabric simulated from an ibnetdiscover dump or an ibsim file.");
  app.add_flag("-o,--once", line.once, "Bring the subnet up, then exit: with 0 if it is up.");
  app.add_flag("--check-config", line.check_config, "Report every mistake in the configuration, then exit.");
  app.add_flag("--print-config", line.print_config, "Print the configuration in force as YAML, then exit.");
}

void add_setting_flags(CLI::App& app, CommandLine& line) {
  for (const config::Option& option : config::options()) {
    if (option.flags.empty()) continue;
    const auto keep = [&line, &option](const std::string& text) {
      line.settings[std::string(option.key)] = text;
    };
    if (option.setting.is_switch) {
      app.add_flag_callback(
             std::string(option.flags), [keep] { keep("true"); }, std::string(option.help))
          ->group("Settings, which override the file's");
      continue;
    }
    const std::string help =
        fmt::format("{}\nTakes {}.", option.help, option.setting.expected(Spelling::kOpenSm));
    app.add_option_function<std::string>(std::string(option.flags), keep, help)
        ->type_name("VALUE")
        ->group("Settings, which override the file's");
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

// A port is chosen by GUID or by place. A flag for one way sets aside the file's choice by the other.
void drop_overruled_choice(const CommandLine& line, config::PortChoice& port) {
  if (line.settings.contains("port.guid")) port = {};
  if (line.settings.contains("port.device") || line.settings.contains("port.number")) port.guid.reset();
}

}  // namespace

std::variant<CommandLine, ExitCode> parse_command_line(std::span<const char* const> arguments,
                                                       std::ostream& out, std::ostream& errors) {
  CommandLine line;
  CLI::App app("An InfiniBand subnet manager and subnet administrator.", "ibsmd");
  app.option_defaults()->take_last();
  add_own_flags(app, line);
  add_setting_flags(app, line);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error, out, errors);
    errors << "ibsmd: " << error.what() << "; see ibsmd --help\n";
    return kUsageError;
  }
  if (line.socket.empty()) line.socket = line.state_dir / "control.sock";
  line.has_own_state_dir = app.count("--state-dir") != 0;
  if (!line.has_own_state_dir) line.default_config_file = kDefaultConfigFile;
  return line;
}

config::Config load_config(const CommandLine& command_line) {
  config::Config loaded;
  config::Mistakes mistakes;
  try {
    if (const auto file = file_to_read(command_line)) loaded = config::read_yaml_file(*file);
  } catch (const config::Error& error) {
    mistakes = error.mistakes();
  }

  drop_overruled_choice(command_line, loaded.port);
  for (const config::Option& option : config::options()) {
    const auto given = command_line.settings.find(std::string(option.key));
    if (given == command_line.settings.end()) continue;
    if (auto problem = option.apply(loaded, given->second, Spelling::kOpenSm)) {
      mistakes.push_back({.source = std::string(option.flags), .message = std::move(*problem)});
    }
  }
  if (auto check = routing::check_engines(loaded.routing.engines); !check.error.empty()) {
    mistakes.push_back({.source = "routing.engines", .message = std::move(check.error)});
  }
  if (!mistakes.empty()) throw config::Error(std::move(mistakes));
  return loaded;
}

}  // namespace ibsmd::daemon
