#pragma once

#include "sm/listener.hpp"
#include "sm/observation.hpp"
#include "sm/pending_work.hpp"
#include "sm/persistent_state.hpp"
#include "sm/program/audit.hpp"
#include "sm/program/fdr10_programmer.hpp"
#include "sm/program/lft_programmer.hpp"
#include "sm/program/mft_programmer.hpp"
#include "sm/program/pkey_programmer.hpp"
#include "sm/program/port_programmer.hpp"
#include "sm/program/qos_programmer.hpp"
#include "sm/program/rebalancer.hpp"
#include "sm/program/route_planner.hpp"
#include "sm/sweep/gathering.hpp"
#include "sm/sweep/sweep_log.hpp"

namespace ibsmd::sm {

// The phases of a sweep, and all that is known of the fabric between sweeps. A cold start, a repair and
// a takeover are the same sweep: they differ only in how much is already right.
// Once another SM may have changed the fabric, none of this can be trusted: make a new Sweeper.
class Sweeper {
 public:
  Sweeper(const Services& services, PersistentState& persistent, Listener& listener);

  Context& context() { return context_; }
  DirtySet& dirty() { return pending_.dirty; }
  // Null until the routes have first been programmed.
  const std::shared_ptr<const View>& view() const { return view_; }
  const std::shared_ptr<const routing::Routes>& planned_routes() const { return planned_routes_; }
  bool has_link() const;

  // Observe.
  vendor::Task<> discover(bool is_master);
  // After that, in place of program(): reads every table, and makes a view of all as it is.
  vendor::Task<> read_as_found();
  SweepReport summarise() { return log_.summarise(routes_.get(), lfts_.blocks_sent()); }
  // Of routes that were read so. Our own are always sound.
  const std::optional<routing::Verdict>& verdict() const { return verdict_; }
  vendor::Task<> read_pkeys() { return pkeys_.read(context_.subnet.endports()); }
  std::vector<AdaptiveSwitch> adaptive_switches() const { return lfts_.adaptive_switches(); }
  MftEntries multicast_table(Guid switch_guid) const { return mfts_.held_entries(switch_guid); }
  const std::set<Guid>& ports_awaiting_pkeys() const { return pkeys_.unfinished(); }
  std::size_t ports_with_virtualization() const { return virtual_ports_.capable_ports(); }
  // The next sweep tells these ports to register again.
  void repeat_announcements(const std::vector<Guid>& ports);

  // These have been told already, before the first discovery.
  void note_announced(std::vector<Guid> ports) { announced_early_ = std::move(ports); }

  // Decide and act, if discovery found a reason to, or demand_programming() gave one. Otherwise, audit.
  vendor::Task<> program();
  void demand_programming() { pending_.programming = true; }
  void reconfigure();
  // Nothing but the list of partitions has changed.
  void repartition() { pending_.new_config = pending_.partitions = true; }
  bool has_demand() const { return pending_.has_demand(); }
  bool has_work() const { return !pending_.empty(); }

  // A light sweep finds the changes whose traps were lost, and audits some switches.
  void plan_light_sweep();
  // The next sweep reads every port and table again.
  void plan_heavy_sweep() { pending_.heavy_sweep = true; }

  // Joins and leaves need no sweep.
  void group_changed(Lid mlid) { mfts_.group_changed(mlid); }
  bool has_joins() const;
  vendor::Task<> program_joins();

 private:
  void note_news(const CableChanges& changes);
  void suspect_changed_switches_with_idle_links();
  void suspect_all_that_was_missed();
  vendor::Delay begin_phase(std::string_view name);
  // False if it must start again.
  vendor::Task<bool> run_phases();
  bool needs_only_pkeys() const;
  vendor::Task<bool> run_pkey_phases();
  vendor::Task<> activate_hosts(const RoutableSubnet& routable);
  vendor::Task<> announce();
  void assign_lids();
  bool is_in_use(const RoutableSubnet& routable) const;
  vendor::Task<std::shared_ptr<const routing::Routes>> compute_routes(const RoutableSubnet& routable);
  vendor::Task<bool> move_routes(const RoutableSubnet& routable,
                                 std::shared_ptr<const routing::Routes> routes,
                                 std::shared_ptr<const routing::Routes> written);
  vendor::Task<bool> reroute(const RoutableSubnet& routable, std::shared_ptr<const routing::Routes> written,
                             const std::vector<Round>& moves);
  void note_planes();
  void note_routes_in_place();
  enum class Links : std::uint8_t { kTrunks, kEdges };
  std::vector<PortIndex> inactive_ports(const RoutableSubnet& routable, Links links) const;
  vendor::Task<> publish();

  const config::Config& latest_config_;
  // A reload takes effect between sweeps. Within one, what was planned and what is acknowledged must agree.
  config::Config config_;
  Context context_;
  PersistentState& persistent_;
  Listener& listener_;
  PendingWork pending_;
  Quarantine quarantine_{context_};
  VirtualPortReader virtual_ports_{context_, pending_.dirty, persistent_.lids};
  VirtualPortProgrammer guests_{context_, quarantine_, virtual_ports_};
  PKeyProgrammer pkeys_{context_, quarantine_, pending_.dirty, persistent_, guests_};
  PortProgrammer ports_{context_, quarantine_, pending_.dirty};
  QosProgrammer qos_{context_, quarantine_};
  Fdr10Programmer fdr10_{context_, quarantine_};
  LftProgrammer lfts_{context_, quarantine_};
  MftProgrammer mfts_{context_, persistent_.groups};
  Audit audit_{context_, pending_.dirty, {&lfts_, &mfts_, &pkeys_.tables()}, [this] {
                 return has_work() || mfts_.has_work();
               }};
  RoutePlanner planner_{context_};
  Rebalancer rebalancer_{context_};
  Gathering gathering_;
  SweepLog log_{context_};
  std::shared_ptr<const routing::Routes> planned_routes_;
  std::shared_ptr<const routing::Routes> routes_;  // once the switches have begun to move to them
  std::shared_ptr<const View> view_;
  std::optional<routing::Verdict> verdict_;
  std::vector<Guid> announced_early_;
  unsigned times_superseded_ = 0;
  bool joins_have_waited_ = false;
};

}  // namespace ibsmd::sm
