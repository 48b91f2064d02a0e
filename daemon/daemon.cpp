#include "daemon/daemon.hpp"

#include "config/mistake.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;
using vendor::Task;

// Beyond the SA's, so that no flood of requests can leave the sweep without any.
constexpr std::size_t kBuffersForSmps = 4096;
constexpr auto kHandoverLimit = 400ms;
constexpr auto kDrainLimit = 250ms;
constexpr auto kLinkWaitOfOneRun = 10s;

vendor::Vl15Queue::Limits limits_of(const config::Smps& smps) {
  return {smps.window, smps.device_window, smps.timeout, smps.retries};
}

spdlog::level::level_enum level_of(config::LogLevel level) {
  constexpr std::array kLevels{spdlog::level::err, spdlog::level::warn, spdlog::level::info,
                               spdlog::level::debug};
  return kLevels.at(static_cast<std::size_t>(level));
}

Task<> raise_after(Task<> stage, vendor::Signal& ended) {
  co_await stage;
  ended.raise();
}

}  // namespace

Daemon::Daemon(config::Config config, Surroundings surroundings)
    : surroundings_(std::move(surroundings)),
      log_(surroundings_.log),
      config_(std::move(config)),
      pool_(sa::Administrator::kMaxBuffers + kBuffersForSmps),
      reactor_(surroundings_.clock),
      dispatcher_(
          reactor_, pool_, surroundings_.open_port(reactor_, config_.port),
          [this] { give_up(dispatcher_.identity().name + " has gone; check the adapter and its driver"); }),
      smps_(reactor_, pool_, dispatcher_, limits_of(config_.smps)),
      administrator_(reactor_, dispatcher_, smps_, memory_.groups, config_, log_),
      storage_(surroundings_.open_storage ? surroundings_.open_storage() : nullptr),
      continuity_(services(), memory_, administrator_, storage_.get()),
      manager_(services(), memory_, *this),
      health_(services(), memory_.held_down,
              [this] { manager_.demand(sm::SubnetManager::Demand::kProgramming); }) {
  apply_config();
  administrator_.set_manager_source([this] {
    std::vector<std::pair<Guid, wire::SmInfo>> managers;
    for (const wire::SmInfo& info : manager_.managers())
      managers.emplace_back(info[wire::SmInfo::kGuid], info);
    return managers;
  });
  dispatcher_.start(vendor::PortRole::kManager);
  log_.info("ibsmd {} starting on {}, GUID {}, at priority {}", IBSMD_VERSION, dispatcher_.identity().name,
            dispatcher_.identity().guid, config_.election.priority);
  starting_ = start();
}

// Until this ends we are NotActive, which no other SM hands over to.
Task<> Daemon::start() {
  co_await continuity_.prepare_for(config_);
  if (!surroundings_.once) co_await continuity_.warm_up();
  manager_.start();
}

Daemon::~Daemon() = default;

void Daemon::apply_config() {
  log_.set_level(level_of(config_.log.level));
  smps_.set_limits(limits_of(config_.smps));
}

void Daemon::set_priority(std::uint8_t priority) {
  if (std::exchange(config_.election.priority, priority) != priority)
    log_.info("now at priority {}", priority);
}

void Daemon::set_log_level(config::LogLevel level) {
  config_.log.level = level;
  apply_config();
}

Task<> Daemon::set_drained(std::set<sm::Place> places) {
  memory_.drained = std::move(places);
  co_await continuity_.save();
  co_await continuity_.wait_for_standbys();
}

config::Mistakes Daemon::reload() {
  if (exit_code_) return {};
  config::Config fresh;
  try {
    fresh = surroundings_.reload_config();
    continuity_.check(fresh);
  } catch (const config::Error& error) {
    for (const config::Mistake& mistake : error.mistakes()) log_.error("{}", mistake.text());
    log_.error("the configuration was not reloaded; the running one stays in force");
    if (observer_ != nullptr) observer_->on_reload(error.mistakes());
    return error.mistakes();
  }
  if (fresh.port != config_.port) log_.warn("the choice of port takes effect only at a restart");
  fresh.port = config_.port;
  reloading_ = commit(std::move(fresh));
  return {};
}

Task<> Daemon::commit(config::Config fresh) {
  co_await continuity_.prepare_for(fresh);
  if (std::exchange(priority_in_file_, fresh.election.priority) == fresh.election.priority)
    fresh.election.priority = config_.election.priority;
  if (std::exchange(log_level_in_file_, fresh.log.level) == fresh.log.level)
    fresh.log.level = config_.log.level;
  log_.info(fresh == config_ ? "configuration reloaded; nothing has changed" : "configuration reloaded");
  config_ = std::move(fresh);
  apply_config();
  manager_.reconfigure();
  health_.reconfigure();
  if (on_reloaded_) on_reloaded_();
  if (observer_ != nullptr) observer_->on_reload({});
}

void Daemon::on_state(wire::SmState state) {
  administrator_.withdraw();
  continuity_.on_state(state);
  health_.stop();
  statistics_.on_state(state);
  last_sweep_.reset();
  if (observer_ != nullptr) observer_->on_state(state);
  if (surroundings_.once && state == wire::SmState::kStandby) {
    log_.info("another SM manages this subnet, so there is nothing to do once");
    stop(manager_.are_all_links_active() ? EXIT_SUCCESS : EXIT_FAILURE);
  }
}

void Daemon::on_link_down() {
  is_waiting_for_link_ = true;
  if (surroundings_.once)
    once_deadline_.start(kLinkWaitOfOneRun, [this] { give_up("no link came up; check the cable"); });
}

void Daemon::on_link_up() {
  is_waiting_for_link_ = false;
  once_deadline_.cancel();
}

// A sweep may take another step before the change of state that ends it has been carried out.
void Daemon::on_view(std::shared_ptr<const sm::View> view) {
  if (manager_.state() != wire::SmState::kMaster) return;
  continuity_.on_view(*view);
  health_.on_view(view);
  administrator_.publish(std::move(view));
}

void Daemon::on_sweep(const sm::SweepReport& report) {
  if (manager_.state() != wire::SmState::kMaster) return;
  continuity_.on_sweep();
  statistics_.on_sweep(report);
  last_sweep_ = report;
  ++sweep_count_;
  if (observer_ != nullptr) observer_->on_sweep(report);
  if (surroundings_.once) stop(report.problems.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

void Daemon::on_cables(const sm::CableChanges& changes) {
  if (observer_ != nullptr) observer_->on_cables(changes);
  statistics_.on_cables(changes);
  health_.on_cables(changes);
}

void Daemon::on_trap(const wire::Notice& notice) {
  ++statistics_.traps;
  health_.on_trap(notice);
  administrator_.forward_trap(notice);
}

Task<> Daemon::before_handover() {
  // Hosts will ask again, and then the heir answers; what we accepted from now on would be lost.
  administrator_.withdraw();
  return continuity_.wait_for_standbys();
}

void Daemon::give_up(std::string_view reason) {
  log_.error("{}", reason);
  stop(EXIT_FAILURE);
}

void Daemon::stop(int exit_code) {
  if (exit_code_) {
    is_in_a_hurry_ = true;
    return stage_ended_.raise();
  }
  exit_code_ = exit_code;
  shutdown_ = shut_down();
}

Task<> Daemon::shut_down() {
  // Whoever asked for this may be one of the tasks that are about to be destroyed.
  co_await vendor::Delay(reactor_);
  log_.info("stopping");

  // Stop taking work. This drops the queued SMPs too, and joins the routing job.
  once_deadline_.cancel();
  starting_ = {};
  reloading_ = {};
  manager_.stop();
  health_.stop();
  administrator_.withdraw();

  co_await wait_for_stage(continuity_.wait_for_standbys(), kHandoverLimit);
  continuity_.stop();
  co_await wait_for_stage(manager_.hand_over(), kHandoverLimit);
  co_await wait_for_stage(drain_smps(), kDrainLimit);
  dispatcher_.stop_receiving();
  dispatcher_.close_port();
  // This is no wait to skip, and the write must be joined in any case.
  co_await continuity_.save();

  has_stopped_ = true;
  reactor_.stop();
}

Task<> Daemon::drain_smps() {
  while (smps_.on_wire() != 0) co_await smps_.drained().wait();
}

Task<> Daemon::wait_for_stage(Task<> stage, Duration limit) {
  const TimePoint deadline = reactor_.now() + limit;
  const Task<> watched = raise_after(std::move(stage), stage_ended_);
  while (watched.running() && !is_in_a_hurry_ && reactor_.now() < deadline)
    co_await stage_ended_.wait(deadline);
}

}  // namespace ibsmd::daemon
