#include <iostream>

#include "config/yaml.hpp"
#include "daemon/command_line.hpp"
#include "daemon/control/server.hpp"
#include "daemon/daemon.hpp"
#include "daemon/logging.hpp"
#include "daemon/metrics/metrics_page.hpp"
#include "daemon/metrics/metrics_server.hpp"
#include "daemon/service_notifier.hpp"
#include "daemon/signals.hpp"
#include "daemon/simulation.hpp"
#include "daemon/state/state_folder.hpp"
#include "vendor/sim/fabric.hpp"
#include "vendor/umad/port.hpp"

namespace ibsmd::daemon {
namespace {

std::unique_ptr<vendor::Port> open_real_port(vendor::Reactor& reactor, const config::PortChoice& choice) {
  return umad::open_port(reactor, {choice.guid, choice.device, choice.number}, vendor::PortRole::kManager);
}

std::shared_ptr<Storage> open_state_folder(const CommandLine& command_line) {
  std::filesystem::path opensm_cache = command_line.has_own_state_dir ? "" : "/var/cache/opensm";
  if (const char* const chosen = std::getenv("OSM_CACHE_DIR")) opensm_cache = chosen;
  return std::make_shared<StateFolder>(command_line.state_dir, opensm_cache);
}

std::unique_ptr<control::Server> open_control_socket(const CommandLine& line, Daemon& daemon, Log& log) {
  // A simulation must not pass for the real fabric's manager.
  const bool is_wanted = !line.once && (line.has_own_state_dir || !line.simulate);
  if (!is_wanted && !line.has_own_socket) return nullptr;
  try {
    return std::make_unique<control::Server>(daemon, log, line.socket);
  } catch (const control::SocketError& error) {
    if (line.has_own_socket) throw;
    log.error("{}; the subnet is managed, but ibsmctl cannot connect", error.what());
    return nullptr;
  }
}

int print_config(const CommandLine& command_line) {
  const config::Loaded loaded = load_config(command_line);
  for (const config::Mistake& warning : loaded.warnings) std::cerr << "warning: " << warning.text() << '\n';
  std::cout << config::to_yaml(loaded.config);
  return EXIT_SUCCESS;
}

int report_on_config(const CommandLine& command_line) {
  for (const std::string& warning : check_config(command_line)) std::cerr << "warning: " << warning << '\n';
  std::cout << "the configuration is valid\n";
  return EXIT_SUCCESS;
}

config::Config log_warnings(config::Loaded loaded, Log& log) {
  for (const config::Mistake& warning : loaded.warnings) log.warn("{}", warning.text());
  return std::move(loaded.config);
}

int manage(const CommandLine& command_line, const config::Loaded& loaded, Logging& logging) {
  const vendor::SteadyClock clock;
  Log& log = logging.log();
  std::optional<sim::Fabric> fabric;
  PortOpener open_port = open_real_port;
  if (command_line.simulate) {
    Simulation simulation = load_simulation(*command_line.simulate, loaded.config.port);
    for (const std::string& warning : simulation.warnings) log.warn("{}", warning);
    fabric.emplace(std::move(simulation.topology), clock);
    open_port = [&fabric, port = simulation.manager](vendor::Reactor& reactor, const config::PortChoice&) {
      return fabric->open_port(reactor, port, vendor::PortRole::kManager);
    };
  }

  Surroundings surroundings{clock, log, open_port,
                            [&] { return log_warnings(load_config(command_line), log); }, command_line.once};
  // A simulation must not touch the real fabric's state.
  if (command_line.has_own_state_dir || !command_line.simulate) {
    surroundings.open_storage = [&] { return open_state_folder(command_line); };
  }
  Daemon daemon(log_warnings(loaded, log), surroundings);
  const auto control_socket = open_control_socket(command_line, daemon, log);
  MetricsServer metrics(daemon.reactor(), log, [&] { return MetricsPage(daemon); });
  metrics.configure(daemon.config().metrics);
  daemon.on_reloaded([&] {
    logging.redirect(daemon.config().log);
    metrics.configure(daemon.config().metrics);
  });
  ServiceNotifier notifier(daemon);
  const SignalReceiver signals(daemon.reactor(), [&] { notifier.stop(); }, [&] { notifier.reload(); });
  daemon.reactor().run();
  return daemon.exit_code().value();
}

int run(const CommandLine& command_line) {
  if (command_line.print_config || command_line.check_config) {
    release_signals();
    return command_line.print_config ? print_config(command_line) : report_on_config(command_line);
  }
  const config::Loaded loaded = load_config(command_line);
  Logging logging;
  logging.redirect(loaded.config.log);
  const int exit_code = manage(command_line, loaded, logging);
  if (!logging.finish()) std::_Exit(exit_code);
  return exit_code;
}

int fail(std::string_view message) {
  // Standard error may be a full pipe, and nothing else is left to take a SIGTERM.
  release_signals();
  std::cerr << message << '\n';
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace ibsmd::daemon

int main(int argc, char** argv) {
  namespace daemon = ibsmd::daemon;
  daemon::hold_signals();
  daemon::reserve_standard_streams();
  const auto parsed =
      daemon::parse_command_line({argv, static_cast<std::size_t>(argc)}, std::cout, std::cerr);
  if (const auto* const exit_code = std::get_if<daemon::ExitCode>(&parsed)) return *exit_code;
  try {
    return daemon::run(std::get<daemon::CommandLine>(parsed));
  } catch (const ibsmd::config::Error& error) {
    return daemon::fail(error.what());
  } catch (const std::exception& error) {
    return daemon::fail(fmt::format("ibsmd: {}", error.what()));
  }
}
