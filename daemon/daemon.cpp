#include "daemon/daemon.hpp"

#include "config/mistake.hpp"
#include "daemon/ha/chunks.hpp"
#include "daemon/plan/rehearsal.hpp"
#include "daemon/version/version.hpp"
#include "vendor/job.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;
using vendor::Task;

// Beyond the SA's, so that no flood of requests can leave the sweep without any.
constexpr std::size_t kBuffersForSmps = 4096;
constexpr auto kHandoverLimit = 400ms;
constexpr auto kDrainLimit = 250ms;
constexpr auto kLinkWaitOfOneRun = 10s;
// Linux joins again within seconds of being asked.
constexpr auto kTimeToRenewJoins = 60s;
constexpr std::uint32_t kObserverSmpsPerSecond = 5000;

vendor::Vl15Queue::Limits limits_of(const config::Smps& smps, bool observes) {
  if (observes)
    return {std::min(smps.window, 2U), std::min(smps.device_window, 2U), smps.timeout, smps.retries,
            kObserverSmpsPerSecond};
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
      tracer_(reactor_, log_),
      dispatcher_(
          reactor_, pool_, tracer_.tap(surroundings_.open_port(reactor_, config_.port)),
          [this] { give_up(dispatcher_.identity().name + " has gone; check the adapter and its driver"); },
          is_observer() ? vendor::Access::kReadOnly : vendor::Access::kReadWrite),
      smps_(reactor_, pool_, dispatcher_, limits_of(config_.smps, is_observer())),
      administrator_(reactor_, dispatcher_, smps_, persistent_.groups, config_, log_),
      health_(services(), persistent_.held_down,
              [this] { manager_.demand(sm::SubnetManager::Demand::kProgramming); }),
      storage_(surroundings_.open_storage ? surroundings_.open_storage() : nullptr),
      continuity_(services(), persistent_, administrator_, health_, storage_.get(),
                  std::bind_front(&Daemon::on_news, this)),
      settings_(services(), continuity_, persistent_, config_, std::bind_front(&Daemon::commit, this)),
      manager_(services(), persistent_, *this, continuity_),
      journal_(*this, continuity_.archive()),
      cabling_(*this, continuity_.archive()) {
  config_ = fit_for_role(settings_.first_config());
  apply_config();
  administrator_.set_manager_source([this] {
    std::vector<std::pair<Guid, wire::SmInfo>> managers;
    for (const wire::SmInfo& info : manager_.managers())
      managers.emplace_back(info[wire::SmInfo::kGuid], info);
    return managers;
  });
  administrator_.on_reregistration_wanted(
      [this](const std::vector<Guid>& ports) { manager_.ask_to_register(ports); });
  if (surroundings_.trace) tracer_.start(*surroundings_.trace);
  dispatcher_.start(vendor::PortRole::kManager);
  log_.info("ibsmd {} starting on {}, GUID {}, {}", version_and_commit(), dispatcher_.identity().name,
            dispatcher_.identity().guid,
            is_observer() ? "to observe" : fmt::format("at priority {}", config_.election.priority));
  starting_ = start();
}

// Until this ends we are NotActive, which no other SM hands over to.
Task<> Daemon::start() {
  settings_.on_archive_changed();
  co_await settings_.settled();
  if (is_observer()) co_return manager_.start_observing();
  if (!surroundings_.once) co_await continuity_.warm_up();
  co_await settings_.settled();
  manager_.start();
}

Daemon::~Daemon() = default;

config::Config Daemon::fit_for_role(config::Config config) const {
  if (is_observer()) {
    config.health.reset_full_counters = false;
    config.health.hold_down = {};
  }
  return config;
}

void Daemon::apply_config() {
  log_.set_level(level_of(config_.log.level));
  smps_.set_limits(limits_of(config_.smps, is_observer()));
}

sm::FoundPKeys Daemon::found_pkeys() {
  continuity_.capture();
  return decoded_or_empty(decode_found_pkeys, continuity_.archive().get({ChunkKind::kFoundPKeys}));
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
  persistent_.drained = std::move(places);
  return store();
}

Task<> Daemon::set_tenants(TenantChunks tenants) {
  settings_.on_tenants_changed(std::move(tenants));
  return settings_.settled();
}

Task<> Daemon::store() {
  co_await continuity_.save();
  co_await continuity_.wait_for_standbys();
}

bool Daemon::is_ready() const {
  return manager_.state() == wire::SmState::kStandby ||
         (last_sweep_ && (cabling_.report() || !manager_.view()));
}

void Daemon::reload() {
  if (exit_code_) return;
  wants_reload_ = true;
  if (!reloading_.running()) reloading_ = keep_reloading();
}

Task<> Daemon::keep_reloading() {
  while (std::exchange(wants_reload_, false)) {
    const config::Config before = config_;
    FileReading reading = co_await read_files(std::nullopt);
    reload_mistakes_ = reading.mistakes;
    for (const config::Mistake& mistake : reload_mistakes_) log_.error("{}", mistake.text());
    if (reload_mistakes_.empty()) {
      apply_reading(std::move(reading));
      co_await settings_.settled();
      log_.info(config_ == before ? "configuration reloaded; nothing has changed" : "configuration reloaded");
      // The file of tables may have changed, though no setting has.
      manager_.reconfigure();
    } else {
      log_.error("the configuration was not reloaded; the running one stays in force");
    }
    tell(&Subscriber::on_reload, reload_mistakes_);
  }
  tell(&Subscriber::on_reloads_done);
}

Task<Daemon::FileReading> Daemon::read_files(std::optional<std::filesystem::path> file) {
  FileReading reading;
  const auto read = [&](const std::stop_token&) {
    try {
      config::Loaded loaded = surroundings_.read_config(file);
      reading.warnings = std::move(loaded.warnings);
      reading.file.emplace(std::move(loaded.config));
    } catch (const config::Error& error) {
      reading.mistakes = error.mistakes();
    }
  };
  vendor::Job job(reactor_, read);
  co_await job.finished();
  try {
    if (reading.file) {
      settings_.check(reading.file->config);
      settings_.check_against_tenants(reading.file->config);
    }
  } catch (const config::Error& error) {
    reading = {.mistakes = error.mistakes()};
  }
  co_return reading;
}

void Daemon::apply_reading(FileReading reading) {
  for (const config::Mistake& warning : reading.warnings) log_.warn("{}", warning.text());
  if (reading.file->config.port != config_.port)
    log_.warn("the choice of port takes effect only at a restart");
  reading.file->config.port = config_.port;
  settings_.on_file_read(std::move(*reading.file), manager_.state() == wire::SmState::kMaster);
}

Task<Daemon::Preview> Daemon::preview(std::optional<std::filesystem::path> file) {
  const bool is_reload = manager_.state() == wire::SmState::kMaster;
  // A takeover reads no file.
  std::shared_ptr<const FileSettings> settings = settings_.file();
  if (file || is_reload) {
    FileReading reading = co_await read_files(file);
    if (!reading.file) co_return Preview{.mistakes = std::move(reading.mistakes)};
    settings = std::make_shared<const FileSettings>(std::move(*reading.file));
  }
  if (is_observer()) co_await continuity_.look_at_master();
  co_await settings_.settled();
  continuity_.capture();
  Task<std::optional<Rehearsed>> rehearsal =
      rehearse({services(), continuity_.archive(), settings_, persistent_, settings, is_reload});
  Preview result;
  result.rehearsed = co_await rehearsal;
  co_return result;
}

void Daemon::commit(config::Config fresh) {
  fresh = fit_for_role(std::move(fresh));
  if (std::exchange(priority_in_file_, fresh.election.priority) == fresh.election.priority)
    fresh.election.priority = config_.election.priority;
  if (std::exchange(log_level_in_file_, fresh.log.level) == fresh.log.level)
    fresh.log.level = config_.log.level;
  const bool has_new_list = fresh.partitions.list != config_.partitions.list;
  config_.partitions.list = fresh.partitions.list;
  const bool has_more_news = fresh != config_ || fresh.provenance.written != config_.provenance.written;
  config_ = std::move(fresh);
  // The master has routed by them.
  if (manager_.state() == wire::SmState::kStandby) settings_.note_routes_programmed();
  has_unprogrammed_settings_ |= has_new_list || has_more_news;
  if (!has_more_news) {
    if (has_new_list) manager_.demand(sm::SubnetManager::Demand::kPartitions);
    return;
  }
  apply_config();
  manager_.reconfigure();
  health_.reconfigure();
}

void Daemon::on_news(const Continuity::News& news) {
  if (news.has_masters_copy) tell(&Subscriber::on_masters_copy, *continuity_.mirror().copy());
  if (news.has_settings && !exit_code_) settings_.on_archive_changed();
  if (news.has_registrations) {
    administrator_.withdraw();
    wants_renewals_ = true;
  }
  if (news.is_merge) manager_.demand(sm::SubnetManager::Demand::kProgramming);
}

Task<> Daemon::before_programming(const sm::Subnet& subnet) {
  if (std::exchange(is_new_term_, false)) settings_.begin_term(subnet);
  return settings_.settled();
}

void Daemon::on_state(wire::SmState state) {
  administrator_.withdraw();
  continuity_.end_term();
  health_.stop();
  continuity_.on_state(state);
  statistics_.on_state(state);
  last_sweep_.reset();
  is_new_term_ = wants_renewals_ = true;
  has_stood_in_ = false;
  tell(&Subscriber::on_state, state);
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
  if (!sees_fabric()) return;
  health_.on_view(view);
  if (is_observer()) return;
  const bool is_restored = continuity_.on_view(*view);
  const bool has_restored_before = std::exchange(has_stood_in_, false) || last_sweep_;
  // A merge may have brought back members that had left.
  if (is_restored && has_restored_before) manager_.ask_to_register(persistent_.groups.member_ports());
  continuity_.offer_view(view);
  administrator_.publish(std::move(view));
}

void Daemon::on_stand_in(std::shared_ptr<const sm::View> view) {
  continuity_.on_view(*view);
  administrator_.publish(std::move(view));
  administrator_.note_members_to_renew();
  has_stood_in_ = true;
}

void Daemon::on_sweep(const sm::SweepReport& report) {
  if (!sees_fabric()) return;
  if (!is_observer()) {
    continuity_.on_sweep(report.hosts);
    settings_.note_routes_programmed();
    if (!last_sweep_ && manager_.view()) settings_.note_running_settings(manager_.view()->subnet());
    if (manager_.view() && std::exchange(wants_renewals_, false))
      administrator_.expect_renewals(kTimeToRenewJoins);
  }
  has_unprogrammed_settings_ &= manager_.has_demand();
  statistics_.on_sweep(report);
  last_sweep_ = report;
  ++sweep_count_;
  tell(&Subscriber::on_sweep, report);
  if (surroundings_.once && !ending_.running()) ending_ = end_single_run();
}

// Congestion control is set beside the sweeps.
Task<> Daemon::end_single_run() {
  while (config_.congestion.enabled && !is_observer() && manager_.view() && !is_stopping() &&
         !manager_.congestion().is_settled())
    co_await vendor::Delay(reactor_, std::chrono::milliseconds(10));
  if (is_stopping()) co_return;
  const std::string complaint = manager_.congestion().complaint();
  if (!complaint.empty()) log_.warn("{}", complaint);
  stop(last_sweep_ && last_sweep_->problems.empty() && complaint.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

void Daemon::on_cables(const sm::CableChanges& changes) {
  tell(&Subscriber::on_cables, changes);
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
  settings_.stop();
  cabling_.stop();
  manager_.stop();
  continuity_.end_term();
  health_.stop();
  administrator_.withdraw();

  co_await wait_for_stage(continuity_.wait_for_standbys(), kHandoverLimit);
  continuity_.stop();
  co_await wait_for_stage(manager_.hand_over(), kHandoverLimit);
  co_await wait_for_stage(drain_smps(), kDrainLimit);
  dispatcher_.stop_receiving();
  dispatcher_.close_port();
  journal_.close();
  // This is no wait to skip, and the write must be joined in any case.
  co_await continuity_.save();
  if (const std::string error = continuity_.storage_error(); !error.empty()) {
    log_.error("the state was not stored, so the next start will not know it: {}", error);
    if (surroundings_.once) exit_code_ = EXIT_FAILURE;
  }
  if (!surroundings_.once && !is_in_a_hurry_) co_await continuity_.save_view();
  co_await tracer_.stop();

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
