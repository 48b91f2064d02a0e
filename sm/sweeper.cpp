#include "sm/sweeper.hpp"

#include "sm/policy/running_settings.hpp"
#include "sm/subnet/planes.hpp"
#include "sm/sweep/discovery.hpp"
#include "vendor/job.hpp"

namespace ibsmd::sm {

using vendor::Task;

Sweeper::Sweeper(const Services& services, PersistentState& persistent, Listener& listener)
    : latest_config_(services.config),
      config_(services.config),
      context_(
          {services.reactor, services.dispatcher, services.smps, config_, services.log, services.m_keys}),
      persistent_(persistent),
      listener_(listener) {
  context_.subnet.set_names(services.config.node_names);
}

bool Sweeper::has_link() const {
  const PortIndex local = context_.subnet.local_port();
  if (local == kNoPort || !context_.subnet[local].known) return false;
  return context_.subnet.node_of(local).is_switch() || context_.subnet[local].info.link_is_up();
}

Task<> Sweeper::discover(bool is_master) {
  log_.begin_phase("discovering");
  // No programmer may be at work while what it knows is taken away.
  if (std::exchange(pending_.heavy_sweep, false)) {
    audit_.distrust_everything();
    virtual_ports_.distrust_everything();
    pending_.programming = true;
  }
  if (is_master && !view_) suspect_changed_switches_with_idle_links();
  // A new switch cannot send traps yet, so what has come up behind it must be asked for.
  const bool takes_newcomers_in = pending_.newcomers && context_.reactor.now() >= gathering_.end();
  pending_.dirty.any_switch |= takes_newcomers_in;
  pending_.programming |= takes_newcomers_in;
  Discovery discovery(context_, pending_.dirty, is_master);
  co_await discovery.run();
  const CableChanges changes = view_ ? discovery.changes() : CableChanges();
  if (discovery.found_news()) note_news(changes);
  for (const Guid guid : std::exchange(announced_early_, {})) {
    if (const auto port = context_.subnet.find_endport(guid)) ports_.note_announced(*port);
  }
  if (!changes.empty()) {
    log_.changes(changes);
    listener_.on_cables(changes);
  }
  // What was sent along that cable has reached the wrong nodes. They are looked for after the repair.
  if (planned_routes_ && discovery.found_moved_trunk()) plan_heavy_sweep();
  log_.end_phase();
}

// A loss is repaired at once, and so are any newcomers with it.
void Sweeper::note_news(const CableChanges& changes) {
  const TimePoint now = context_.reactor.now();
  if (!changes.gained.empty() && !pending_.newcomers) pending_.newcomers = now;
  const bool can_wait = changes.lost.empty() && pending_.newcomers && now < gathering_.end();
  pending_.programming |= !can_wait;
}

// Only a master clears a switch's record of changes, and links are not activated while it shows one.
void Sweeper::suspect_changed_switches_with_idle_links() {
  const Subnet& subnet = context_.subnet;
  for (PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (subnet[port].linked() && subnet[port].state() != wire::PortState::kActive &&
        subnet.node_of(port).switch_info[wire::SwitchInfo::kPortStateChange]) {
      pending_.dirty.switches.insert(subnet.node_of(port).guid());
    }
  }
}

// Until now, traps had no way to reach us. And an SM that was discovering too may have cleared the record of
// a link that has come up.
void Sweeper::suspect_all_that_was_missed() {
  pending_.dirty.any_switch = true;
  const Subnet& subnet = context_.subnet;
  for (PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (subnet[port].known && subnet[port].number != 0 && !subnet[port].info.link_is_up())
      pending_.dirty.ports.insert(context_.place(port));
  }
}

Task<> Sweeper::read_as_found() {
  // The graph must show the fabric's LMC and VLs, and not our file's.
  config_.provenance.written.clear();
  for (const auto& [key, text] : running_settings(context_.subnet))
    config::find_subnet_setting(key)->parse(config_, text);
  take_ports_as_found(context_);
  note_planes();
  RoutableSubnet routable = find_routable_subnet(context_, quarantine_, {}, nullptr);
  co_await begin_phase("reading tables");
  co_await lfts_.read_unknown_tables(routable.nodes);
  co_await read_pkeys();
  co_await virtual_ports_.read();
  for (auto& [host, ports] : context_.subnet.virtual_ports()) {
    for (VirtualPort& port : ports) port.pkeys = std::make_shared<const PKeyTable>(port.held);
  }
  std::vector<routing::SharedTable> tables = lfts_.tables_of(routable.nodes);
  const ObservedRoutes found =
      co_await judge_routes_as_found(context_, std::move(routable), std::move(tables));
  log_.end_phase();
  routes_ = found.routes;
  verdict_ = found.verdict;
  view_ = std::make_shared<const View>(context_.subnet, routes_);
}

void Sweeper::repeat_announcements(const std::vector<Guid>& ports) {
  pending_.announcements.insert(ports.begin(), ports.end());
  demand_programming();
}

Task<> Sweeper::program() {
  pending_.programming |= rebalancer_.has_step() && !pending_.newcomers;
  if (!pending_.programming && virtual_ports_.has_work()) {
    if (const bool has_news = co_await virtual_ports_.read(); has_news) pending_.programming = true;
  }
  if (!has_work() && !pending_.newcomers) {
    if (const bool is_damaged = co_await audit_.check_tables(); is_damaged) pending_.programming = true;
  }
  if (!pending_.programming && !pending_.partitions) co_return log_.abandon();
  const bool is_for_pkeys = needs_only_pkeys();
  pending_.programming = pending_.partitions = false;
  if (std::exchange(pending_.new_config, false)) {
    config_ = latest_config_;
    planner_.reconfigure();
  }
  quarantine_.begin_sweep();
  const bool is_first = !view_;
  const std::uint64_t blocks_before = lfts_.blocks_sent();
  Task<bool> phases = is_for_pkeys ? run_pkey_phases() : run_phases();
  const bool is_complete = co_await phases;
  log_.end_phase();
  if (const auto seen = std::exchange(pending_.newcomers, std::nullopt);
      seen && lfts_.blocks_sent() != blocks_before)
    gathering_.note_growth(*seen, context_.reactor.now());
  pending_.programming |= !is_complete;
  if (!is_complete) co_return;

  co_await vendor::Delay(context_.reactor);
  context_.problems.drop_recovered();
  if (is_first && view_) suspect_all_that_was_missed();
  if (!context_.problems.has_doubts()) listener_.on_sweep(summarise());
}

// On a large fabric each phase starts with milliseconds of work, so the SA gets a turn between them.
vendor::Delay Sweeper::begin_phase(std::string_view name) {
  log_.begin_phase(name);
  return vendor::Delay(context_.reactor);
}

// A problem stands only if each sweep meets it again, so with any the whole sweep runs.
bool Sweeper::needs_only_pkeys() const {
  return !pending_.programming && !pending_.newcomers && view_ && context_.has_partitions &&
         context_.subnet.virtual_ports().empty() && context_.problems.empty();
}

Task<bool> Sweeper::run_pkey_phases() {
  co_await begin_phase("writing P_Keys");
  co_await pkeys_.program();
  if (!context_.problems.empty()) co_return false;
  co_await begin_phase("publishing");
  co_await publish();
  co_await announce();
  co_await mfts_.program();
  co_return true;
}

Task<bool> Sweeper::run_phases() {
  note_planes();
  co_await begin_phase("reading virtual ports");
  co_await virtual_ports_.read();
  co_await begin_phase("assigning LIDs");
  assign_lids();
  co_await begin_phase("finding what can be routed");
  std::set<Place> avoided = persistent_.drained;
  avoided.insert(persistent_.held_down.begin(), persistent_.held_down.end());
  const RoutableSubnet routable =
      find_routable_subnet(context_, quarantine_, avoided, routes_ ? routes_->graph.get() : nullptr);
  co_await begin_phase("reading forwarding tables");
  co_await lfts_.read_unknown_tables(routable.nodes);

  co_await begin_phase("configuring ports and computing routes");
  const bool is_afresh = persistent_.wants_new_routes;
  auto routing = compute_routes(routable);
  co_await pkeys_.program();
  context_.has_partitions = config_.partitions.list || persistent_.found_pkeys.is_partitioned;
  co_await ports_.configure();
  co_await guests_.give_lids();
  const std::shared_ptr<const routing::Routes> routes = co_await routing;
  if (quarantine_.has_routing_failure()) co_return false;
  if (!routes) {
    // The SA must learn of the P_Keys all the same.
    if (view_) co_await publish();
    if (!view_) listener_.on_stand_in_outdated();
    co_return true;
  }
  planned_routes_ = routes;
  // The routes in use keep their VLs until they have been replaced.
  const std::uint8_t vls_in_transit = std::max(routes->vls, (routes_ ? routes_ : routes)->vls);
  // Routes that were found may rely on any mapping of SLs. Where ours need none, it stays until they are
  // gone.
  const bool keeps_found_vls =
      !routes_ && routes->vls == 1 && routes->engine != routing::kAdopted && is_in_use(routable);
  if (!keeps_found_vls) co_await qos_.program(vls_in_transit);
  if (quarantine_.has_routing_failure()) co_return false;

  // New switches and cables are made ready before any route in use is moved onto them.
  co_await begin_phase("programming new switches");
  const auto written = lfts_.without_ways_into_stuck_switch(routable, routes);
  const std::vector<NodeIndex> idle_switches = co_await lfts_.fill_idle_switches(routable, *written);
  if (quarantine_.has_routing_failure()) co_return false;
  const bool has_moved = co_await move_routes(routable, routes, written);
  if (is_afresh && routes_ == routes) persistent_.wants_new_routes = false;
  if (!has_moved) co_return false;
  note_routes_in_place();
  if (keeps_found_vls || routes->vls != vls_in_transit) co_await qos_.program(routes->vls);

  // A host asks the SA as soon as it is Active, or hears of a new master.
  co_await begin_phase("publishing");
  co_await publish();
  co_await begin_phase("activating hosts");
  co_await activate_hosts(routable);

  co_await begin_phase("programming multicast");
  mfts_.routes_changed(routes_);
  co_await mfts_.program();
  co_await fdr10_.program();
  for (const NodeIndex node : idle_switches) {
    // It has just joined the fabric, and its traps had no way to reach us.
    if (lfts_.carries_transit(node)) pending_.dirty.switches.insert(context_.subnet[node].guid());
  }
  co_return true;
}

// What would close a credit loop beside the new routes is cut first. Only then do new cables carry traffic.
Task<bool> Sweeper::move_routes(const RoutableSubnet& routable, std::shared_ptr<const routing::Routes> routes,
                                std::shared_ptr<const routing::Routes> written) {
  co_await begin_phase("ordering the update");
  std::vector<MftEntries> trees = co_await mfts_.entries_of(routable.nodes);
  const Update update = co_await lfts_.plan_update(routable, *written, std::move(trees));
  co_await mfts_.cut(routable.nodes, update.trees);
  co_await lfts_.cut(routable, *written, update.cuts);
  if (quarantine_.has_routing_failure()) co_return false;
  co_await begin_phase("activating links between switches");
  co_await ports_.activate(inactive_ports(routable, Links::kTrunks));
  if (quarantine_.has_routing_failure()) co_return false;

  co_await begin_phase("moving routes");
  routes_ = std::move(routes);
  co_return co_await reroute(routable, std::move(written), update.moves);
}

Task<> Sweeper::activate_hosts(const RoutableSubnet& routable) {
  const std::uint64_t sets_before = context_.smps.counters().sets;
  co_await announce();
  co_await vendor::Delay(context_.reactor);
  co_await ports_.activate(inactive_ports(routable, Links::kEdges));
  co_await guests_.activate();
  virtual_ports_.note_problems();
  if (context_.smps.counters().sets != sets_before) co_await publish();
}

Task<> Sweeper::announce() {
  for (const PortIndex port : pkeys_.take_regrouped_ports()) ports_.repeat_announcement(port);
  for (const Guid guid : std::exchange(pending_.announcements, {})) {
    if (const auto port = context_.subnet.find_endport(guid)) ports_.repeat_announcement(*port);
    guests_.repeat_announcement(guid);
  }
  return ports_.announce();
}

void Sweeper::note_planes() {
  if (const auto adapter = find_adapter_with_planes(context_.subnet))
    context_.problems.note(complain_of_planes(context_.subnet, *adapter));
}

void Sweeper::note_routes_in_place() {
  const bool are_foreign = planner_.are_foreign(*routes_);
  persistent_.route_marks = are_foreign ? RouteMarks() : marks_of(*routes_);
  rebalancer_.follow(are_foreign ? nullptr : routes_);
}

void Sweeper::assign_lids() {
  const Subnet& subnet = context_.subnet;
  const LidOutcome outcome = sm::assign_lids(context_.subnet, persistent_.lids, context_.config.subnet.lmc,
                                             std::exchange(persistent_.wants_new_lids, false));
  if (outcome.has_changed) listener_.on_guid_to_lid_changed();
  if (outcome.left_without.empty()) return;
  const std::optional<NodeIndex> smallest = subnet.smallest_switch();
  context_.problems.note(
      fmt::format("out of LIDs: {} ports have none, among them {}; {} only {} LIDs, so lower the LMC{} or "
                  "split the subnet",
                  outcome.left_without.size(), subnet.name(outcome.left_without.front()),
                  smallest ? "switch " + subnet.name(*smallest) + " forwards" : "there are",
                  subnet.lid_capacity() - 1, smallest ? ", replace that switch" : ""));
}

bool Sweeper::is_in_use(const RoutableSubnet& routable) const {
  return std::ranges::any_of(routable.nodes, [this](NodeIndex node) { return lfts_.carries_transit(node); });
}

Task<std::shared_ptr<const routing::Routes>> Sweeper::compute_routes(const RoutableSubnet& routable) {
  if (persistent_.wants_new_routes) return planner_.plan(routable.graph, nullptr);
  if (!planned_routes_ && is_in_use(routable)) {
    return planner_.adopt(routable, lfts_.tables_of(routable.nodes), persistent_.route_marks);
  }
  if (auto step = rebalancer_.take_step(*routable.graph))
    return planner_.plan(routable.graph, std::move(step));
  return planner_.plan(routable.graph, routes_ ? routes_ : planned_routes_);
}

void Sweeper::reconfigure() {
  context_.subnet.set_names(latest_config_.node_names);
  pending_.new_config = true;
  demand_programming();
}

// A new fault supersedes a repair, but a stream of them must not keep every repair from ending.
Task<bool> Sweeper::reroute(const RoutableSubnet& routable, std::shared_ptr<const routing::Routes> written,
                            const std::vector<Round>& moves) {
  constexpr unsigned kMostTimesSuperseded = 3;
  const std::function<bool()> is_superseded = [this] {
    return !pending_.dirty.switches.empty() && times_superseded_ < kMostTimesSuperseded;
  };
  const bool is_complete = co_await lfts_.reroute(routable, std::move(written), moves, is_superseded);
  times_superseded_ = is_complete ? 0 : times_superseded_ + 1;
  co_return is_complete;
}

std::vector<PortIndex> Sweeper::inactive_ports(const RoutableSubnet& routable, Links links) const {
  const Subnet& subnet = context_.subnet;
  std::vector<PortIndex> ports;
  const auto add = [&](PortIndex port) {
    if (subnet[port].state() != wire::PortState::kActive) ports.push_back(port);
  };
  const auto add_link = [&](PortIndex port) {
    const PortIndex peer = subnet[port].peer;
    if (peer == kNoPort || subnet[peer].is_endport() != (links == Links::kEdges)) return;
    add(port);
    // The far end of a trunk is added with its own switch.
    if (links == Links::kEdges) add(peer);
  };
  for (const NodeIndex node : routable.nodes) {
    const PortIndex port_zero = subnet[node].first_port;
    if (links == Links::kEdges && !subnet.is_base_port_zero(port_zero) && subnet[port_zero].lid != Lid())
      add(port_zero);
    for (std::size_t number = 1; number <= subnet[node].port_count(); ++number)
      add_link(subnet.port_at(node, number));
  }
  if (routable.nodes.empty()) add_link(subnet.local_port());
  return ports;
}

Task<> Sweeper::publish() {
  Subnet copy;
  const auto make_room = [&copy, nodes = context_.subnet.node_slots(), ports = context_.subnet.port_slots()](
                             const std::stop_token&) { copy = Subnet::with_room(nodes, ports); };
  vendor::Job room(context_.reactor, make_room);
  co_await room.finished();
  copy = context_.subnet;
  std::shared_ptr<const View> view;
  const auto index = [&](const std::stop_token&) {
    view = std::make_shared<const View>(std::move(copy), routes_);
  };
  vendor::Job job(context_.reactor, index);
  co_await job.finished();
  view_ = std::move(view);
  listener_.on_view(view_);
}

void Sweeper::plan_light_sweep() {
  pending_.dirty.any_switch = true;
  pending_.dirty.ports.insert(context_.place(context_.subnet.local_port()));
  audit_.take_next_switches();
  virtual_ports_.plan_poll();
}

// An unfinished sweep has changed the subnet, but not yet the graph that trees grow on.
bool Sweeper::has_joins() const { return view_ && !pending_.programming && mfts_.has_work(); }

// After a trap, Sets may time out or reach the wrong switch, so a discovery goes first. But a stream of traps
// must not keep joins waiting for ever.
Task<> Sweeper::program_joins() {
  if (!pending_.dirty.switches.empty() && !std::exchange(joins_have_waited_, true)) co_return;
  joins_have_waited_ = false;
  co_await mfts_.program();
}

}  // namespace ibsmd::sm
