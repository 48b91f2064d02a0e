#pragma once

#include "config/assemble.hpp"
#include "daemon/ha/settings_keeper.hpp"
#include "daemon/plan/plan.hpp"
#include "daemon/records/baseline_keeper.hpp"
#include "daemon/records/journal.hpp"
#include "daemon/sweep_statistics.hpp"
#include "sm/health/link_health.hpp"
#include "sm/subnet_manager.hpp"
#include "vendor/trace/tracer.hpp"

namespace ibsmd::sim {
class Fabric;
}  // namespace ibsmd::sim

namespace ibsmd::daemon {

using PortOpener = std::function<std::unique_ptr<vendor::Port>(vendor::Reactor&, const config::PortChoice&)>;

// All that the daemon takes from outside, so that a simulation can run the whole of it.
struct Surroundings {
  const vendor::Clock& clock;
  Log& log;
  PortOpener open_port;
  // Reads the configuration again, or another file in its place. It runs beside the reactor, and throws
  // config::Error.
  std::function<config::Loaded(const std::optional<std::filesystem::path>&)> read_config;
  bool once = false;                                       // stop as soon as the subnet is up, or cannot be
  std::function<std::shared_ptr<Storage>()> open_storage;  // without it, nothing is stored
  bool observes = false;                                   // only read the fabric
  std::optional<trace::Settings> trace;
  std::function<std::uint64_t()> dropped_log_lines;
  sim::Fabric* practice_fabric = nullptr;  // a simulated one, which commands may damage
};

// Wires the managers to one reactor, and takes them apart in stages.
class Daemon final : private sm::Listener {
 public:
  // Throws if any step of the start fails, having undone the steps before it.
  Daemon(config::Config config, Surroundings surroundings);
  ~Daemon() override;
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  vendor::Reactor& reactor() { return reactor_; }
  // Starts the shutdown, which ends by stopping the reactor. A second call skips its waits.
  void stop(int exit_code = EXIT_SUCCESS);
  // Starts a reload, or has the one under way read the files once more. The running configuration stays if
  // the new one has a mistake.
  void reload();
  bool is_reloading() const { return reloading_.running(); }
  // Why the last reload was refused, if it was.
  const config::Mistakes& reload_mistakes() const { return reload_mistakes_; }

  struct Preview {
    std::optional<Rehearsed> rehearsed;  // nothing without a link
    config::Mistakes mistakes;           // of the file
  };
  // What a master's reload would write, or else this SM's takeover. `file` stands in for the configuration
  // file.
  vendor::Task<Preview> preview(std::optional<std::filesystem::path> file);
  // Each lasts until a restart, or a reload of a file in which that setting has changed.
  void set_priority(std::uint8_t priority);
  void set_log_level(config::LogLevel level);
  // Each ends when the disk and the standbys have it.
  vendor::Task<> set_drained(std::set<sm::Place> places);
  vendor::Task<> set_tenants(TenantChunks tenants);
  vendor::Task<> store();
  // Until a sweep has put the settings in force into the fabric.
  bool has_unprogrammed_settings() const { return has_unprogrammed_settings_; }
  // Why the API is not served, though it is configured.
  const std::string& api_error() const { return api_error_; }
  void set_api_error(std::string error) { api_error_ = std::move(error); }
  Journal& journal() { return journal_; }
  BaselineKeeper& cabling() { return cabling_; }
  const BaselineKeeper& cabling() const { return cabling_; }
  sim::Fabric* practice_fabric() const { return surroundings_.practice_fabric; }
  Subscribers& subscribers() { return subscribers_; }
  // Nothing until the shutdown is complete.
  std::optional<int> exit_code() const { return has_stopped_ ? exit_code_ : std::nullopt; }

  const config::Config& config() const { return config_; }
  const sm::SubnetManager& manager() const { return manager_; }
  sm::SubnetManager& manager() { return manager_; }
  const sa::PathPolicy& path_policy() { return administrator_.context().path_policy; }
  const SettingsKeeper& settings() const { return settings_; }
  vendor::Task<> settings_settled() { return settings_.settled(); }
  sm::FoundPKeys found_pkeys();
  const Continuity& continuity() const { return continuity_; }
  const sm::PersistentState& persistent() const { return persistent_; }
  const vendor::MadPool& pool() const { return pool_; }
  trace::Tracer& tracer() { return tracer_; }
  bool is_observer() const { return surroundings_.observes; }
  // Whether it is to this daemon that the fabric is known.
  bool sees_fabric() const { return is_observer() || manager_.state() == wire::SmState::kMaster; }
  std::uint64_t dropped_log_lines() const {
    return surroundings_.dropped_log_lines ? surroundings_.dropped_log_lines() : 0;
  }
  std::vector<sa::Problem> sa_problems() const { return administrator_.problems(); }
  // Whether it has seen enough to say what is wrong.
  bool is_ready() const;
  bool is_stopping() const { return exit_code_.has_value(); }
  bool is_waiting_for_link() const { return is_waiting_for_link_; }
  const SweepStatistics& statistics() const { return statistics_; }
  const vendor::Vl15Queue& smps() const { return smps_; }
  const vendor::Dispatcher& dispatcher() const { return dispatcher_; }
  const sa::Counters& sa_counters() const { return administrator_.counters(); }
  const sm::LinkHealth& health() const { return health_; }
  sm::LinkHealth& health() { return health_; }
  // Of this term as master.
  const std::optional<sm::SweepReport>& last_sweep() const { return last_sweep_; }
  std::uint64_t sweep_count() const { return sweep_count_; }

 private:
  void on_state(wire::SmState state) override;
  void on_link_down() override;
  void on_link_up() override;
  void on_view(std::shared_ptr<const sm::View> view) override;
  void on_sweep(const sm::SweepReport& report) override;
  void on_cables(const sm::CableChanges& changes) override;
  void on_appointed(std::uint8_t priority) override { set_priority(priority); }
  void on_trap(const wire::Notice& notice) override;
  void on_guid_to_lid_changed() override { continuity_.on_lids_changed(); }
  vendor::Task<> before_programming(const sm::Subnet& subnet) override;
  vendor::Task<> before_standing_in() override { return settings_.settled(); }
  void on_stand_in(std::shared_ptr<const sm::View> view) override;
  void on_stand_in_outdated() override { administrator_.withdraw(); }
  vendor::Task<> before_handover() override;

  sm::Services services() { return {reactor_, dispatcher_, smps_, config_, log_, persistent_.m_keys}; }
  vendor::Task<> start();
  vendor::Task<> keep_reloading();
  vendor::Task<> end_single_run();
  struct FileReading {
    std::optional<FileSettings> file;  // nothing if there are mistakes
    config::Mistakes mistakes;
    config::Mistakes warnings;
  };
  vendor::Task<FileReading> read_files(std::optional<std::filesystem::path> file);
  void apply_reading(FileReading reading);
  void commit(config::Config fresh);
  void on_news(const Continuity::News& news);
  void tell(auto event, const auto&... details) {
    for (Subscriber* const subscriber : subscribers_) (subscriber->*event)(details...);
  }
  void apply_config();
  config::Config fit_for_role(config::Config config) const;
  void give_up(std::string_view reason);
  vendor::Task<> shut_down();
  vendor::Task<> drain_smps();
  vendor::Task<> wait_for_stage(vendor::Task<> stage, Duration limit);

  Surroundings surroundings_;
  Log& log_;
  config::Config config_;
  std::uint8_t priority_in_file_ = config_.election.priority;
  config::LogLevel log_level_in_file_ = config_.log.level;
  Subscribers subscribers_;
  std::optional<sm::SweepReport> last_sweep_;
  std::uint64_t sweep_count_ = 0;
  std::optional<int> exit_code_;
  config::Mistakes reload_mistakes_;
  std::string api_error_;
  SweepStatistics statistics_;
  bool has_unprogrammed_settings_ = false;
  bool is_waiting_for_link_ = false;
  bool is_new_term_ = false;
  bool has_stood_in_ = false;
  bool wants_renewals_ = false;
  bool wants_reload_ = false;
  bool is_in_a_hurry_ = false;
  bool has_stopped_ = false;

  // The last stage of the shutdown is the destruction of these, from the bottom up. Each is built from
  // references to those above it, so none can outlive what it names, and the pool outlives them all.
  vendor::MadPool pool_;
  vendor::Reactor reactor_;
  trace::Tracer tracer_;
  vendor::Dispatcher dispatcher_;
  vendor::Vl15Queue smps_;
  sm::PersistentState persistent_;
  sa::Administrator administrator_;
  sm::LinkHealth health_;
  std::shared_ptr<Storage> storage_;
  Continuity continuity_;
  SettingsKeeper settings_;
  sm::SubnetManager manager_;
  Journal journal_;
  BaselineKeeper cabling_;
  vendor::Task<> starting_;
  vendor::Task<> reloading_;
  vendor::Task<> ending_;
  vendor::Timer once_deadline_{reactor_};
  vendor::Signal stage_ended_{reactor_};
  vendor::Task<> shutdown_;
};

}  // namespace ibsmd::daemon
