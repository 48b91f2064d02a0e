#pragma once

#include "config/mistake.hpp"
#include "daemon/continuity.hpp"
#include "daemon/metrics/sweep_statistics.hpp"
#include "daemon/observer.hpp"
#include "sm/health/link_health.hpp"
#include "sm/subnet_manager.hpp"

namespace ibsmd::daemon {

using PortOpener = std::function<std::unique_ptr<vendor::Port>(vendor::Reactor&, const config::PortChoice&)>;

// All that the daemon takes from outside, so that a simulation can run the whole of it.
struct Surroundings {
  const vendor::Clock& clock;
  Log& log;
  PortOpener open_port;
  std::function<config::Config()> reload_config;           // throws config::Error
  bool once = false;                                       // stop as soon as the subnet is up, or cannot be
  std::function<std::shared_ptr<Storage>()> open_storage;  // without it, nothing is stored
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
  // Keeps the running configuration if the new one has a mistake.
  config::Mistakes reload();
  // Called when a reloaded configuration has come into force.
  void on_reloaded(std::function<void()> handler) { on_reloaded_ = std::move(handler); }
  bool is_reloading() const { return reloading_.running(); }
  // Each lasts until a restart, or a reload of a file in which that setting has changed.
  void set_priority(std::uint8_t priority);
  void set_log_level(config::LogLevel level);
  // Ends when the disk and the standbys have it.
  vendor::Task<> set_drained(std::set<sm::Place> places);
  // Null for none.
  void set_observer(Observer* observer) { observer_ = observer; }
  // Nothing until the shutdown is complete.
  std::optional<int> exit_code() const { return has_stopped_ ? exit_code_ : std::nullopt; }

  const config::Config& config() const { return config_; }
  const sm::SubnetManager& manager() const { return manager_; }
  sm::SubnetManager& manager() { return manager_; }
  const sa::PathPolicy& path_policy() { return administrator_.context().path_policy; }
  const Continuity& continuity() const { return continuity_; }
  const sm::Memory& memory() const { return memory_; }
  const vendor::MadPool& pool() const { return pool_; }
  bool is_stopping() const { return exit_code_.has_value(); }
  bool is_waiting_for_link() const { return is_waiting_for_link_; }
  const SweepStatistics& statistics() const { return statistics_; }
  const vendor::Vl15Queue& smps() const { return smps_; }
  const vendor::Dispatcher& dispatcher() const { return dispatcher_; }
  const sa::Counters& sa_counters() const { return administrator_.counters(); }
  const sm::LinkHealth& health() const { return health_; }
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
  void on_lid_book_changed() override { continuity_.on_lids_changed(); }
  bool is_mirrored_by(Lid peer) const override { return continuity_.is_mirrored_by(peer); }
  vendor::Task<> before_handover() override;

  sm::Services services() { return {reactor_, dispatcher_, smps_, config_, log_, memory_.m_keys}; }
  vendor::Task<> start();
  vendor::Task<> commit(config::Config fresh);
  void apply_config();
  void give_up(std::string_view reason);
  vendor::Task<> shut_down();
  vendor::Task<> drain_smps();
  vendor::Task<> wait_for_stage(vendor::Task<> stage, Duration limit);

  Surroundings surroundings_;
  Log& log_;
  config::Config config_;
  std::uint8_t priority_in_file_ = config_.election.priority;
  config::LogLevel log_level_in_file_ = config_.log.level;
  Observer* observer_ = nullptr;
  std::optional<sm::SweepReport> last_sweep_;
  std::uint64_t sweep_count_ = 0;
  std::optional<int> exit_code_;
  std::function<void()> on_reloaded_;
  SweepStatistics statistics_;
  bool is_waiting_for_link_ = false;
  bool is_in_a_hurry_ = false;
  bool has_stopped_ = false;

  // The last stage of the shutdown is the destruction of these, from the bottom up. Each is built from
  // references to those above it, so none can outlive what it names, and the pool outlives them all.
  vendor::MadPool pool_;
  vendor::Reactor reactor_;
  vendor::Dispatcher dispatcher_;
  vendor::Vl15Queue smps_;
  sm::Memory memory_;
  sa::Administrator administrator_;
  std::shared_ptr<Storage> storage_;
  Continuity continuity_;
  sm::SubnetManager manager_;
  sm::LinkHealth health_;
  vendor::Task<> starting_;
  vendor::Task<> reloading_;
  vendor::Timer once_deadline_{reactor_};
  vendor::Signal stage_ended_{reactor_};
  vendor::Task<> shutdown_;
};

}  // namespace ibsmd::daemon
