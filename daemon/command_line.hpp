#pragma once

#include <filesystem>
#include <iosfwd>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "config/assemble.hpp"

namespace ibsmd::daemon {

struct CommandLine {
  std::filesystem::path state_dir = "/var/lib/ibsmd";
  bool has_own_state_dir = false;
  std::filesystem::path socket;  // control.sock in the state folder, unless given
  bool has_own_socket = false;
  std::optional<std::filesystem::path> config_file;
  // Read in place of `config_file` if it exists. None with --state-dir, which makes a run self-contained.
  std::optional<std::filesystem::path> default_config_file;
  std::optional<std::filesystem::path> simulate;  // a topology file
  bool check_config = false;
  bool print_config = false;
  std::optional<std::filesystem::path> create_config;
  bool once = false;
  bool observe = false;
  std::optional<std::filesystem::path> trace;
  bool traces_keys = false;
  std::uint32_t trace_megabytes = 100;
  // The text of each flag that overrides a setting, by the flag's names. load_config() judges it.
  std::map<std::string, std::string> settings;
};

using ExitCode = int;
inline constexpr ExitCode kUsageError = 2;

// `arguments` is main's argv. Gives an exit code when all is said: after help or the version on `out`, or
// a mistake on `errors`.
std::variant<CommandLine, ExitCode> parse_command_line(std::span<const char* const> arguments,
                                                       std::ostream& out, std::ostream& errors);

// Reads the configuration file afresh and applies the flags on top. Throws config::Error, with the mistakes
// of both and of the files that they name.
config::Loaded load_config(const CommandLine& command_line);

// Reads all that a run would: the configuration, the file of tables and the topology. Gives the warnings, and
// throws what would stop the run or leave it without routes.
std::vector<std::string> check_config(const CommandLine& command_line, const config::Loaded& loaded);

}  // namespace ibsmd::daemon
