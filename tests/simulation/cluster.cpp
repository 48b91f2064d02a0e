#include "tests/simulation/cluster.hpp"

#include <spdlog/sinks/ostream_sink.h>

namespace ibsmd::support {

using namespace std::chrono_literals;

void MemoryFile::save(daemon::ByteView bytes) {
  if (is_full) throw std::runtime_error("cannot write state: No space left on device");
  const auto old_file = std::exchange(file, daemon::ByteString(bytes.begin(), bytes.end()));
  if (after_save) after_save(old_file);
}

std::string MemoryFile::set_aside() {
  damaged_file = std::exchange(file, std::nullopt);
  return "state.damaged";
}

std::optional<std::string> MemoryStorage::read_opensm_file(std::string_view file_name) {
  const auto found = opensm_files.find(file_name);
  return found == opensm_files.end() ? std::nullopt : std::optional(found->second);
}

Manager::Manager(World& world, sim::PortRef place, const config::Config& config, Mode mode,
                 std::shared_ptr<daemon::Storage> storage, const PortWrapper& wrap)
    : read_config([config] { return config; }),
      world_(world),
      log_("ibsmd", std::make_shared<spdlog::sinks::ostream_sink_st>(log_text_)) {
  log_.set_pattern("%l: %v");
  const auto open_port = [&](vendor::Reactor& reactor, const config::PortChoice&) {
    return wrap(world.fabric().open_port(
        reactor, place, mode == Mode::kObserve ? vendor::PortRole::kClient : vendor::PortRole::kManager));
  };
  const auto read_file = [this](const std::optional<std::filesystem::path>& file) {
    return config::Loaded{file ? other_files.at(*file) : read_config()};
  };
  daemon::Surroundings surroundings{world.clock(),
                                    log_,
                                    open_port,
                                    read_file,
                                    mode == Mode::kOnce,
                                    [&] { return std::move(storage); },
                                    mode == Mode::kObserve};
  if (mode == Mode::kManage) surroundings.practice_fabric = &world.fabric();
  daemon_ = std::make_unique<daemon::Daemon>(config, std::move(surroundings));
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
  if (before_end) std::exchange(before_end, nullptr)();
  if (daemon_) world_.remove(daemon_->reactor());
  daemon_.reset();
}

void Manager::reload(const config::Config& config) {
  read_config = [config] { return config; };
  daemon_->reload();
}

Manager& Cluster::start(const config::Config& config, std::string_view node, Mode mode) {
  const sim::PortRef place = node.empty() ? fabric().topology().origin() : fabric().endport(node);
  return managers_.emplace_back(*this, place, config, mode, disk_at(place.node));
}

const std::shared_ptr<MemoryStorage>& Cluster::disk_at(sim::NodeId node) {
  return disks_.try_emplace(node, std::make_shared<MemoryStorage>()).first->second;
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
