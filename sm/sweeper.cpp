#include "sm/sweeper.hpp"

#include "sm/policy/port_settings.hpp"
#include "sm/sweep/discovery.hpp"

namespace ibsmd::sm {

using vendor::Task;

Sweeper::Sweeper(const Services& services, Memory& memory, Listener& listener)
    : context_(services), memory_(memory), listener_(listener) {
  context_.subnet.set_names(services.config.node_names);
}

bool Sweeper::has_link() const {
  const PortIndex local = context_.subnet.local_port();
  if (local == kNoPort || !context_.subnet[local].known) return false;
  return context_.subnet.node_of(local).is_switch() || context_.subnet[local].info.link_is_up();
}

Task<> Sweeper::discover(bool is_master) {
  log_.begin_phase("discovering");
  Discovery discovery(context_, suspicions_, is_master);
  co_await discovery.run();
  must_program_ |= discovery.found_news();
  if (const CableChanges changes = view_ ? discovery.changes() : CableChanges(); !changes.empty()) {
    log_.changes(changes);
    listener_.on_cables(changes);
  }
  log_.end_phase();
}

Task<> Sweeper::program() {
  if (!std::exchange(must_program_, false)) co_return log_.abandon();
  fitness_.begin_sweep();
  const bool is_first = !view_;
  const bool is_complete = co_await run_phases();
  log_.end_phase();
  must_program_ |= !is_complete;
  if (!is_complete) co_return;

  context_.problems.drop_recovered();
  // Until now, traps had no way to reach us.
  if (is_first && view_) suspicions_.any_switch = true;
  if (!context_.problems.has_doubts())
    listener_.on_sweep(log_.summarise(routes_.get(), tables_.blocks_sent()));
}

Task<bool> Sweeper::run_phases() {
  assign_lids();
  std::set<Place> avoided = memory_.drained;
  avoided.insert(memory_.held_down.begin(), memory_.held_down.end());
  const RoutableSubnet routable =
      find_routable_subnet(context_, fitness_, avoided, routes_ ? routes_->graph.get() : nullptr);
  log_.begin_phase("reading forwarding tables");
  co_await tables_.read_unknown_tables(routable.nodes);

  log_.begin_phase("configuring ports and computing routes");
  const bool is_afresh = memory_.wants_new_routes;
  auto routing = compute_routes(routable);
  co_await pkeys_.program();
  co_await ports_.configure();
  const std::shared_ptr<const routing::Routes> routes = co_await routing;
  if (fitness_.has_routing_failure()) co_return false;
  if (!routes) co_return true;
  planned_routes_ = routes;
  // The routes in use keep their lanes until they have been replaced.
  const std::uint8_t lanes_in_transit = std::max(routes->lanes, (routes_ ? routes_ : routes)->lanes);
  co_await lanes_.program(lanes_in_transit);
  if (fitness_.has_routing_failure()) co_return false;

  // New switches and cables are made ready before any route in use is moved onto them.
  log_.begin_phase("programming new switches");
  co_await tables_.fill_idle_switches(routable, *routes);
  if (fitness_.has_routing_failure()) co_return false;
  log_.begin_phase("activating links between switches");
  co_await ports_.activate(inactive_ports(routable, Links::kTrunks));
  if (fitness_.has_routing_failure()) co_return false;

  log_.begin_phase("moving routes");
  routes_ = routes;
  if (is_afresh) memory_.wants_new_routes = false;
  if (const bool has_moved = co_await reroute(routable); !has_moved) co_return false;
  if (routes->lanes != lanes_in_transit) co_await lanes_.program(routes->lanes);

  // A host asks the SA as soon as it is Active, or hears of a new master.
  publish();
  log_.begin_phase("activating hosts");
  const std::uint64_t sets_before = context_.smps.counters().sets;
  for (const PortIndex port : pkeys_.take_regrouped_ports()) ports_.repeat_announcement(port);
  co_await ports_.announce();
  co_await ports_.activate(inactive_ports(routable, Links::kEdges));
  if (context_.smps.counters().sets != sets_before) publish();

  log_.begin_phase("programming multicast");
  multicast_.fabric_changed(routes_->graph);
  co_await multicast_.program();
  co_return true;
}

void Sweeper::assign_lids() {
  const Subnet& subnet = context_.subnet;
  const LidOutcome outcome = sm::assign_lids(context_.subnet, memory_.lids, context_.config.subnet.lmc,
                                             std::exchange(memory_.wants_new_lids, false));
  if (outcome.book_changed) listener_.on_lid_book_changed();
  const LidShortage& shortage = outcome.shortage;
  if (shortage.ports.empty()) return;
  context_.problems.note(
      fmt::format("out of LIDs: {} ports have none, among them {}; {} only {} LIDs, so lower the LMC{} or "
                  "split the subnet",
                  shortage.ports.size(), subnet.name(shortage.ports.front()),
                  shortage.smallest_switch ? "switch " + subnet.name(*shortage.smallest_switch) + " forwards"
                                           : "there are",
                  shortage.capacity - 1, shortage.smallest_switch ? ", replace that switch" : ""));
}

Task<std::shared_ptr<const routing::Routes>> Sweeper::compute_routes(const RoutableSubnet& routable) {
  if (memory_.wants_new_routes) return planner_.plan(routable.graph, nullptr);
  const auto is_in_use = [this](NodeIndex node) { return tables_.carries_transit(node); };
  if (!routes_ && std::ranges::any_of(routable.nodes, is_in_use)) {
    return planner_.adopt(routable.graph, tables_.tables_of(routable.nodes));
  }
  return planner_.plan(routable.graph, routes_);
}

void Sweeper::reconfigure() {
  context_.subnet.set_names(context_.config.node_names);
  planner_.reconfigure();
  demand_programming();
}

// A new fault supersedes a repair, but a stream of them must not keep every repair from ending.
Task<bool> Sweeper::reroute(const RoutableSubnet& routable) {
  constexpr unsigned kMostTimesSuperseded = 3;
  const std::function<bool()> is_superseded = [this] {
    return !suspicions_.switches.empty() && times_superseded_ < kMostTimesSuperseded;
  };
  const bool is_complete = co_await tables_.reroute(routable, routes_, is_superseded);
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
    if (links == Links::kEdges && !is_base_port_zero(subnet, port_zero) && subnet[port_zero].lid != Lid())
      add(port_zero);
    for (std::size_t number = 1; number <= subnet[node].port_count(); ++number)
      add_link(subnet.port_at(node, number));
  }
  if (routable.nodes.empty()) add_link(subnet.local_port());
  return ports;
}

void Sweeper::publish() {
  view_ = std::make_shared<const View>(context_.subnet, routes_);
  listener_.on_view(view_);
}

void Sweeper::plan_light_sweep() {
  suspicions_.any_switch = true;
  // A host's change leaves no mark on its switch, so each light sweep also reads one switch's hosts in full.
  const Subnet& subnet = context_.subnet;
  suspicions_.ports.insert(context_.place(subnet.local_port()));
  const std::vector<NodeIndex> switches = subnet.switches();
  if (!switches.empty()) suspect_every_port(switches[next_audit_++ % switches.size()]);
}

void Sweeper::suspect_every_port(NodeIndex switch_node) {
  for (std::size_t number = 0; number <= context_.subnet[switch_node].port_count(); ++number) {
    suspicions_.ports.insert(context_.place(context_.subnet.port_at(switch_node, number)));
  }
}

}  // namespace ibsmd::sm
