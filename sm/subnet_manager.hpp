#pragma once

#include "sm/election/admission.hpp"
#include "sm/election/master_watch.hpp"
#include "sm/program/congestion_programmer.hpp"
#include "sm/stand_in.hpp"
#include "sm/sweep/trap_receiver.hpp"
#include "sm/sweep_schedule.hpp"

namespace ibsmd::sm {

// The SMInfo state machine. Each state is one task, and leaving a state destroys its task.
class SubnetManager {
 public:
  SubnetManager(const Services& services, PersistentState& persistent, Listener& listener,
                StateKeeper& keeper);
  ~SubnetManager();
  SubnetManager(const SubnetManager&) = delete;
  SubnetManager& operator=(const SubnetManager&) = delete;

  void start() { enter(wire::SmState::kDiscovering); }
  // In place of start(): stays NotActive, and reads the subnet again and again.
  void start_observing() { task_ = observe(); }
  // Ends all work at once and for good. SMInfo is still answered.
  void stop();
  // After stop(): gives the subnet to the best standby, if we were master and there is one.
  vendor::Task<> hand_over();
  // The configuration has changed.
  void reconfigure();
  // For a master. Each leads to a sweep that ends in Listener::on_sweep().
  enum class Demand : std::uint8_t {
    kProgramming,  // after a change to the PersistentState
    kPartitions,   // after a change to their list, and to no other setting
    kHeavySweep,   // of every port and table
    kNewRoutes,
  };
  void demand(Demand demand);
  void ask_to_register(const std::vector<Guid>& ports);
  // True until the sweep that will meet the last demand has begun.
  bool has_demand() const { return known_->sweeper.has_demand(); }
  // For a master: hands over to this standby whatever its rank, and asks it to take `priority`.
  void appoint(Guid heir, std::uint8_t priority);

  wire::SmState state() const { return state_; }
  wire::SmInfo sm_info() const;
  // Every SM that is known, this one first.
  std::vector<wire::SmInfo> managers() const;
  std::string name_of_manager(Guid port) const;
  // About the other SMs.
  std::vector<Admission::Complaint> complaints() const { return admission().complaints(); }
  bool are_all_links_active() const;
  // Null until this master has programmed the routes.
  std::shared_ptr<const View> view() const { return known_->sweeper.view(); }
  // Only an observer has one.
  const std::optional<routing::Verdict>& verdict() const { return known_->sweeper.verdict(); }
  // As they were found. The indexes are those of the view.
  std::vector<AdaptiveSwitch> adaptive_switches() const { return known_->sweeper.adaptive_switches(); }
  // By port GUID: those whose P_Key tables the last sweep could not finish.
  const std::set<Guid>& ports_awaiting_pkeys() const { return known_->sweeper.ports_awaiting_pkeys(); }
  std::size_t ports_with_virtualization() const { return known_->sweeper.ports_with_virtualization(); }
  MftEntries multicast_table(Guid switch_guid) const { return known_->sweeper.multicast_table(switch_guid); }
  const CongestionProgrammer& congestion() const { return congestion_; }
  // Those that are being programmed, or else were last. Null until there are any.
  const std::shared_ptr<const routing::Routes>& planned_routes() const {
    return known_->sweeper.planned_routes();
  }

 private:
  // What is known of the fabric and its SMs, since the last discovery from nothing.
  struct Knowledge {
    Knowledge(const Services& services, PersistentState& persistent, Listener& listener,
              const StateKeeper& keeper)
        : sweeper(services, persistent, listener), peers(sweeper.context(), services.config, keeper) {}

    Sweeper sweeper;
    Peers peers;
  };
  struct Rereading {
    TimePoint not_before;
    bool is_owed = false;
  };
  enum class Knowing : std::uint8_t { kKeep, kForget };

  // The new state shows at once; its task starts from the reactor, so a task may end its own state.
  void enter(wire::SmState state, Knowing knowing = Knowing::kForget);
  vendor::Task<> discover();
  vendor::Task<> confirm_former_view();
  vendor::Task<> stand_in();
  vendor::Task<> stand_by();
  vendor::Task<> serve();
  bool is_rereading_due();
  vendor::Task<> observe();
  vendor::Task<> keep_surveying();
  vendor::Task<> watch_own_pulse();
  Admission admission() const { return {services_.config, keeper_, known_->peers, sm_info()}; }
  void watch(Guid superior);
  bool waits_for_silent_master();
  // False if we are master no longer.
  vendor::Task<bool> settle_rank();
  bool is_ready_to_inherit(const wire::SmInfo& heir);
  std::optional<Guid> find_rival() const;

  void receive_sm_info(const vendor::Message& request);
  wire::Status obey(wire::SmControl control, const MarkedSmInfo& command);
  void receive_trap(const vendor::Message& trap);

  Services services_;
  PersistentState& persistent_;
  Listener& listener_;
  StateKeeper& keeper_;
  TrapReceiver traps_;
  wire::SmState state_ = wire::SmState::kNotActive;
  Rereading rereading_;
  bool is_stopped_ = false;
  std::uint32_t activity_ = 0;
  Superior superior_;
  std::optional<Guid> predecessor_;        // who handed over, until that is acknowledged
  std::optional<wire::SmInfo> appointed_;  // the heir, at the priority that it is to take
  std::map<Guid, TimePoint> rivals_since_;
  std::optional<TimePoint> heir_deadline_;
  std::unique_ptr<Knowledge> known_;
  std::unique_ptr<StandIn> stand_in_;  // from its confirmation until a master has used it
  CongestionProgrammer congestion_;
  SweepSchedule schedule_;
  vendor::Timer transition_;
  vendor::Task<> task_;  // last, so that it goes before all that it uses
};

}  // namespace ibsmd::sm
