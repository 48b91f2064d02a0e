#include <iostream>

#include <malloc.h>

#include "config/options.hpp"
#include "config/yaml/yaml.hpp"
#include "daemon/api/server.hpp"
#include "daemon/command_line.hpp"
#include "daemon/ctl/server/server.hpp"
#include "daemon/daemon.hpp"
#include "daemon/ha/state/state_folder.hpp"
#include "daemon/http/metrics_page.hpp"
#include "daemon/http/metrics_server.hpp"
#include "daemon/logging.hpp"
#include "daemon/process.hpp"
#include "daemon/service_notifier.hpp"
#include "daemon/signals.hpp"
#include "daemon/simulation.hpp"
#include "vendor/sim/fabric.hpp"
#include "vendor/umad/port.hpp"
#include "vendor/umad/port_chooser.hpp"

namespace ibsmd::daemon {
namespace {

PortOpener real_port_opener(const CommandLine& command_line, umad::PortChooser& chooser) {
  return [&](vendor::Reactor& reactor, const config::PortChoice& choice) {
    const umad::Choice wanted{choice.guid, choice.device, choice.number};
    return command_line.observe ? umad::open_port(reactor, wanted, vendor::PortRole::kClient)
                                : chooser.open(reactor, wanted);
  };
}

std::shared_ptr<Storage> open_state_folder(const CommandLine& command_line) {
  std::filesystem::path opensm_cache = command_line.has_own_state_dir ? "" : "/var/cache/opensm";
  if (const char* const chosen = std::getenv("OSM_CACHE_DIR")) opensm_cache = chosen;
  return std::make_shared<StateFolder>(command_line.state_dir, opensm_cache);
}

std::unique_ptr<control::Server> open_control_socket(const CommandLine& line,
                                                     control::Controller& controller) {
  // A simulation must not pass for the real fabric's manager.
  const bool is_wanted = !line.once && (line.has_own_state_dir || !line.simulate);
  if (!is_wanted && !line.has_own_socket) return nullptr;
  try {
    return std::make_unique<control::Server>(controller, line.socket);
  } catch (const control::SocketError& error) {
    if (line.has_own_socket) throw;
    controller.log().error("{}; the subnet is managed, but ibsmctl cannot connect", error.what());
    return nullptr;
  }
}

int print_config(const CommandLine& command_line) {
  const config::Loaded loaded = load_config(command_line);
  for (const config::Mistake& warning : loaded.warnings) std::cerr << "warning: " << warning.text() << '\n';
  const std::string yaml = config::to_yaml(loaded.config);
  if (command_line.create_config) {
    write_new_file(*command_line.create_config, yaml);
  } else {
    std::cout << yaml;
  }
  return EXIT_SUCCESS;
}

int report_on_config(const CommandLine& command_line) {
  const config::Loaded loaded = load_config(command_line);
  for (const std::string& warning : check_config(command_line, loaded))
    std::cerr << "warning: " << warning << '\n';
  api::check_files(loaded.config.api);
  std::cout << "the configuration is valid\n";
  return EXIT_SUCCESS;
}

config::Config log_warnings(config::Loaded loaded, Log& log) {
  for (const config::Mistake& warning : loaded.warnings) log.warn("{}", warning.text());
  return std::move(loaded.config);
}

Surroundings surroundings_for(const CommandLine& command_line, const vendor::Clock& clock, Logging& logging,
                              PortOpener open_port) {
  const auto read_config = [&command_line](const std::optional<std::filesystem::path>& file) {
    CommandLine line = command_line;
    if (file) line.config_file = file;
    return load_config(line);
  };
  Surroundings surroundings{clock, logging.log(), std::move(open_port), read_config, command_line.once};
  // A simulation must not touch the real fabric's state.
  if (command_line.has_own_state_dir || !command_line.simulate)
    surroundings.open_storage = [&command_line] { return open_state_folder(command_line); };
  surroundings.observes = command_line.observe;
  if (command_line.trace)
    surroundings.trace = {*command_line.trace, std::uint64_t{command_line.trace_megabytes} << 20,
                          command_line.traces_keys};
  surroundings.dropped_log_lines = [&logging] { return logging.dropped_lines(); };
  return surroundings;
}

// Points the log and the metrics where a reload has put them.
class OutputKeeper final : private Subscriber {
 public:
  OutputKeeper(Daemon& daemon, Logging& logging, MetricsServer& metrics)
      : Subscriber(daemon.subscribers()), config_(daemon.config()), logging_(logging), metrics_(metrics) {}

 private:
  void on_reloads_done() override {
    logging_.redirect(config_.log);
    metrics_.configure(config_.metrics);
  }

  const config::Config& config_;
  Logging& logging_;
  MetricsServer& metrics_;
};

// Nothing if the daemon is to start again, on another port.
std::optional<int> manage(const CommandLine& command_line, const config::Loaded& loaded, Logging& logging,
                          umad::PortChooser& chooser, Process& process) {
  const vendor::SteadyClock clock;
  Log& log = logging.log();
  std::optional<sim::Fabric> fabric;
  PortOpener open_port = real_port_opener(command_line, chooser);
  if (command_line.simulate) {
    Simulation simulation = load_simulation(*command_line.simulate, loaded.config.port);
    for (const std::string& warning : simulation.warnings) log.warn("{}", warning);
    fabric.emplace(std::move(simulation.topology), clock);
    open_port = [&fabric, port = simulation.manager](vendor::Reactor& reactor, const config::PortChoice&) {
      return fabric->open_port(reactor, port, vendor::PortRole::kManager);
    };
  }

  Surroundings surroundings = surroundings_for(command_line, clock, logging, open_port);
  if (fabric) surroundings.practice_fabric = &*fabric;
  Daemon daemon(log_warnings(loaded, log), std::move(surroundings));
  control::Controller controller(daemon, log);
  const auto control_socket = open_control_socket(command_line, controller);
  std::optional<api::Server> api;
  if (!command_line.once) api.emplace(controller);
  MetricsServer metrics(daemon.reactor(), log, [&] { return MetricsPage(daemon); });
  metrics.configure(daemon.config().metrics);
  const OutputKeeper outputs(daemon, logging, metrics);
  ServiceNotifier notifier(daemon);
  bool starts_again = false;
  const auto move_port = [&] {
    if (daemon.is_stopping()) return;
    starts_again = true;
    daemon.stop();
  };
  const auto stop = [&] {
    starts_again = false;
    notifier.stop();
  };
  const bool may_move = !fabric && !command_line.observe;
  const auto watching = may_move ? chooser.watch(daemon.reactor(), log, move_port) : vendor::Task<>();
  const SignalReceiver signals(daemon.reactor(), stop, [&] { notifier.reload(); });
  process.announce_start();
  daemon.reactor().run();
  return starts_again ? std::nullopt : daemon.exit_code();
}

// A rehearsal with the site's file must not pass for the site's daemon.
config::Process process_settings(const CommandLine& line, config::Process settings) {
  const auto is_flag = [&](std::string_view key) {
    return line.settings.contains(std::string(config::find_option(key)->flags));
  };
  if (!line.observe && !line.simulate && !line.once) return settings;
  return {settings.background && is_flag("process.background"),
          is_flag("process.pid_file") ? settings.pid_file : ""};
}

int run(const CommandLine& command_line) {
  const bool prints = command_line.print_config || command_line.create_config;
  if (prints || command_line.check_config) {
    release_signals();
    return prints ? print_config(command_line) : report_on_config(command_line);
  }
  const config::Loaded loaded = load_config(command_line);
  std::optional<Process> process(process_settings(command_line, loaded.config.process));
  Logging logging(process->is_in_background() ? Logging::Usual::kSyslog : Logging::Usual::kStandardError);
  logging.redirect(loaded.config.log);
  umad::PortChooser chooser(command_line.state_dir / "port");
  std::optional<int> exit_code = manage(command_line, loaded, logging, chooser, *process);
  // A reload may have come in between, and reading the older file again would undo it.
  while (!exit_code) exit_code = manage(command_line, load_config(command_line), logging, chooser, *process);
  process.reset();
  if (!logging.finish()) std::_Exit(*exit_code);
  return *exit_code;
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
  // Left to itself, glibc raises this, and each job's thread then keeps the large blocks that it has freed.
  mallopt(M_MMAP_THRESHOLD, 128 << 10);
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
