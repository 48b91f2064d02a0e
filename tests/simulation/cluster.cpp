#include "tests/simulation/cluster.hpp"

#include <spdlog/sinks/ostream_sink.h>

namespace ibsmd::support {

using namespace std::chrono_literals;

Manager::Manager(World& world, sim::PortRef place, const config::Config& config, bool once)
    : read_config([config] { return config; }),
      world_(world),
      log_("ibsmd", std::make_shared<spdlog::sinks::ostream_sink_st>(log_text_)) {
  log_.set_pattern("%l: %v");
  const auto open_port = [&world, place](vendor::Reactor& reactor, const config::PortChoice&) {
    return world.fabric().open_port(reactor, place, vendor::PortRole::kManager);
  };
  daemon_ = std::make_unique<daemon::Daemon>(
      config, daemon::Surroundings{world.clock(), log_, open_port, [this] { return read_config(); }, once});
  world.add(daemon_->reactor());
}

std::string Manager::problems() const {
  std::string text;
  for (const std::string& problem : daemon_->last_sweep().value().problems) text += problem + "\n";
  return text;
}

std::optional<int> Manager::stop() {
  daemon_->stop();
  world_.run_until([this] { return !is_running(); }, 2s);
  const std::optional<int> exit_code = daemon_->exit_code();
  kill();
  return exit_code;
}

void Manager::kill() {
  if (daemon_) world_.remove(daemon_->reactor());
  daemon_.reset();
}

void Manager::reload(const config::Config& config) {
  read_config = [config] { return config; };
  daemon_->reload();
}

Manager& Cluster::start(const config::Config& config, std::string_view node) {
  return managers_.emplace_back(*this, node.empty() ? fabric().topology().origin() : fabric().endport(node),
                                config);
}

Manager& Cluster::bring_up(const config::Config& config, std::string_view node) {
  Manager& manager = start(config, node);
  if (!run_until([&] { return manager.has_swept(); }))
    throw std::runtime_error("no sweep ended:\n" + manager.log());
  run_for(100ms);
  return manager;
}

Verdict Cluster::sound() const {
  const Verdict whole = judge().whole();
  return whole ? judge().no_credit_loop() : whole;
}

}  // namespace ibsmd::support
