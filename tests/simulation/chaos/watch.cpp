#include "tests/simulation/chaos/watch.hpp"

#include "sa/limits.hpp"
#include "tests/simulation/chaos/route_check.hpp"
#include "tests/simulation/chaos/violation.hpp"

namespace ibsmd::chaos {

using wire::Mad;

namespace {

support::SlChoice sls_of(const routing::Routes& routes, const sim::Fabric& fabric) {
  return [&](sim::PortRef from, Lid to) {
    const std::vector<routing::Endpoint>& hosts = routes.graph->endpoints;
    const auto source = std::ranges::find(hosts, fabric.port(from).guid, &routing::Endpoint::guid);
    const auto destination = std::ranges::find_if(hosts, [to](const routing::Endpoint& host) {
      return to >= host.lid && to < host.lid + (1U << host.lmc);
    });
    return source == hosts.end() || destination == hosts.end()
               ? std::nullopt
               : std::optional(routes.service_level(source->leaf, destination->leaf));
  };
}

}  // namespace

Watch::Watch(Site& site) : site_(site) {
  site.fabric.faults().after_set = [this](const sim::Journey& journey, const Mad& set) {
    has_seen_set_ = true;
    note_writer(journey, set);
    if (set[Mad::kAttribute] != wire::LftBlock::kAttribute) return;
    table_write_ = {journey, set[Mad::kModifier], wire::LftBlock::from(set[wire::Smp::kData].bytes)};
  };
  site.cluster.after_each_event = [this] { after_event(); };
}

Watch::~Watch() {
  site_.fabric.faults().after_set = nullptr;
  site_.cluster.after_each_event = nullptr;
}

void Watch::after_event() {
  site_.promises.after_event();
  for (Seat& seat : site_.seats) {
    if (!seat.manager->is_running()) continue;
    check_bounds(seat.manager->daemon());
    check_plans(seat);
    excuse_blind_master(seat);
    if (!std::exchange(seat.is_crashing, false)) continue;
    site_.cluster.disk(seat.host).after_save = nullptr;
    seat.manager->kill();
  }
  if (site_.has_misled) return;
  if (const auto write = std::exchange(table_write_, std::nullopt)) check_table_write(*write);
  if (const auto writer = std::exchange(writer_, std::nullopt)) check_credit_loops(*writer);
  // Nothing but a Set can let a host do more than it could.
  if (has_had_blind_master_) return;
  if (std::exchange(has_seen_set_, false)) check_tenants();
  require(!site_.stranger || !site_.stranger->was_handed_the_subnet(), "the stranger is handed the subnet");
}

// To such a master, the fabric is one that has never been partitioned.
void Watch::excuse_blind_master(const Seat& seat) {
  const daemon::Daemon& daemon = seat.manager->daemon();
  if (site_.tenants.empty() || has_had_blind_master_ || !seat.manager->is_in(wire::SmState::kMaster)) return;
  if (daemon.config().partitions.list || daemon.persistent().found_pkeys.is_partitioned) return;
  const auto shows_partitions = [this](sim::PortRef port) {
    const std::vector<PKey>& keys = site_.fabric.port(port).pkeys;
    return !keys.empty() && keys != std::vector{kDefaultPKey};
  };
  has_had_blind_master_ =
      std::ranges::none_of(support::Judge(site_.fabric, seat.place).endports(), shows_partitions);
  if (has_had_blind_master_) site_.tell(seat.host + " has no way to know of the partitions");
}

void Watch::check_bounds(const daemon::Daemon& daemon) const {
  const std::size_t on_wire = daemon.smps().on_wire();
  require(on_wire <= site_.config.smps.window, "{} SMPs are on the wire, beyond the window", on_wire);
  // One is always ready for the next message.
  const std::size_t waiting = daemon.pool().in_use() - std::min(daemon.pool().in_use(), on_wire + 1);
  // Joins and leaves, with their retries, pile up while an SM hangs.
  constexpr std::size_t kOtherRequests = 100;
  const std::size_t limit = site_.flooders.size() * sa::kMaxPendingPerPort + kOtherRequests;
  require(waiting <= std::min(limit, sa::Administrator::kMaxBuffers),
          "{} buffers hold requests, beyond the limit", waiting);
}

void Watch::check_plans(const Seat& seat) {
  const std::shared_ptr<const sm::View> view = seat.manager->daemon().manager().view();
  if (view && views_[seat.place.node] != view)
    note_view(std::exchange(views_[seat.place.node], view).get(), *view);
  const std::shared_ptr<const routing::Routes>& planned = seat.manager->daemon().manager().planned_routes();
  if (!planned) return;
  auto& plans = plans_[seat.place.node];
  if (!plans.empty() && plans.front() == planned) return;
  check_routes(*planned);
  plans.push_front(planned);
  if (plans.size() > 2) plans.pop_back();
}

// A host that leaves all its partitions is meant to lose its services.
void Watch::note_view(const sm::View* before, const sm::View& view) {
  for (const auto& routed : view.routes()->graph->switches) published_[routed.guid] = view.routes();
  const auto own_keys = [](const sm::View* of, Guid host) {
    std::set<PKey> keys;
    const auto port = of != nullptr ? of->find_endport(host) : std::nullopt;
    if (port && of->subnet()[*port].pkeys)
      std::ranges::transform(*of->subnet()[*port].pkeys, std::inserter(keys, keys.end()), partition_of);
    std::erase_if(keys, [](PKey key) { return key == PKey() || key == partition_of(kDefaultPKey); });
    return keys;
  };
  for (const sim::PortRef host : site_.hosts) {
    const Guid guid = site_.fabric.port(host).guid;
    if (!view.find_endport(guid)) continue;
    const std::set<PKey> now = own_keys(&view, guid);
    const std::set<PKey> last_published = std::exchange(published_keys_[guid], now);
    // A new master's SA starts from the last master's view.
    const std::set<PKey> old = before != nullptr ? own_keys(before, guid) : last_published;
    if (old.empty() || std::ranges::find_first_of(old, now) != old.end()) continue;
    for (const Promises::Service& service : site_.promises.services()) {
      if (service.host == host) site_.promises.doubt(service);
    }
  }
}

void Watch::check_table_write(const TableWrite& write) {
  const sim::Node& node = site_.fabric.node(write.journey.to.node);
  for (std::size_t at = 0; at < routing::kLidsPerBlock; ++at) {
    const Lid lid = lid_at(write.block * routing::kLidsPerBlock + at);
    const PortNumber port = write.entries.at(at);
    if (port == kNoRoute || !entries_ever_held_.emplace(write.journey.to.node, lid, port).second) continue;
    const auto has_entry = [&](const std::shared_ptr<const routing::Routes>& routes) {
      const routing::SwitchIndex index = routing::find_switch(*routes->graph, node.guid);
      return index != routing::kNoSwitch && lid.value < routes->tables[index]->size() &&
             (*routes->tables[index])[lid.value] == port;
    };
    require(std::ranges::any_of(plans_[write.journey.from.node], has_entry),
            "{} was told to send LID {} to port {}, which no verified routes say", node.name, lid, port);
  }
}

void Watch::note_writer(const sim::Journey& journey, const Mad& set) {
  const wire::AttributeId attribute = set[Mad::kAttribute];
  const bool activates =
      attribute == wire::PortInfo::kAttribute &&
      wire::PortInfo::from(set[wire::Smp::kData].bytes)[wire::PortInfo::kState] == wire::PortState::kActive;
  if (activates || attribute == wire::LftBlock::kAttribute || attribute == wire::MftBlock::kAttribute)
    writer_ = journey.from;
}

// After every block and every activation. Only Sets can close a loop, since a new link is not Active.
void Watch::check_credit_loops(sim::PortRef writer) {
  const auto& plans = plans_[writer.node];
  if (plans.empty()) return;
  const support::Judge judge(site_.fabric, writer);
  // No order can hold between two masters that write to one fabric.
  const std::vector<sim::PortRef> subnet = judge.endports();
  for (const Seat& seat : site_.seats) {
    if (seat.place != writer && seat.manager->is_in(wire::SmState::kMaster) && !seat.is_hung &&
        std::ranges::count(subnet, seat.place) != 0)
      may_have_loop_ = true;
  }
  // Hosts have the SLs of the routes before, which may be another master's, until the new ones are in place.
  support::Verdict verdict = judge.no_credit_loop();
  std::set known{plans.front(), plans.back()};
  for (const auto& [guid, routes] : published_) known.insert(routes);
  for (const auto& routes : known) {
    if (!verdict && routes && routes->vls > 1) verdict = judge.no_credit_loop(sls_of(*routes, site_.fabric));
  }
  require(verdict || may_have_loop_, "{}", verdict.failure);
  if (verdict) may_have_loop_ = false;
}

void Watch::check_tenants() const {
  for (const Tenant& tenant : site_.tenants) {
    for (const sim::PortRef host : tenant.hosts) check_guard(host, tenant);
    check_pairs(tenant);
  }
  site_.cloud.check_guests_are_apart();
}

// check_guard() keeps tenants from each other. Within one, no mixture of policies may join two hosts.
void Watch::check_pairs(const Tenant& tenant) const {
  for (const sim::PortRef one : tenant.hosts) {
    for (const sim::PortRef other : tenant.hosts) {
      const sim::NodePort& from = site_.fabric.port(one);
      const sim::NodePort& to = site_.fabric.port(other);
      if (one >= other || !from.is_active() || !to.is_active() || site_.ever_allowed.contains({one, other}))
        continue;
      const auto is_accepted = [&](PKey key) {
        return partition_of(key) != PKey() && to.index_accepting(key);
      };
      // The two sides of a split may each have a policy of their own.
      require(std::ranges::none_of(from.pkeys, is_accepted) || !site_.cluster.judge().can_talk(one, other),
              "{} and {} can talk, which no file has ever allowed", site_.fabric.node(one.node).name,
              site_.fabric.node(other.node).name);
    }
  }
}

// A host's own table is no protection against its root, so the switch port must stop it.
void Watch::check_guard(sim::PortRef host, const Tenant& tenant) const {
  const sim::Nodes& nodes = site_.fabric.nodes();
  const sim::NodePort& guard = nodes.port(nodes.port(host).peer.value());
  if (!guard.is_active() && !nodes.port(host).is_active()) return;
  const std::string& name = nodes[host.node].name;
  require(guard.info[wire::PortInfo::kEnforceInbound] && guard.info[wire::PortInfo::kEnforceOutbound],
          "{} is Active, and its switch does not enforce partitions", name);
  const Cloud::KeyPair by_command = Cloud::keys_of_tenant(&tenant == site_.tenants.data() ? 0 : 1);
  for (const sim::NodePort* const port : {&guard, &nodes.port(host)}) {
    const auto holds = [port](PKey key) { return std::ranges::count(port->pkeys, as_full_member(key)) != 0; };
    require(!std::ranges::all_of(by_command, holds), "{} is in both tenants of a move", name);
    for (const PKey key : port->pkeys) {
      const bool is_of_guest =
          port == &guard && std::ranges::count(Cloud::kGuestKeys, partition_of(key)) != 0;
      const bool is_allowed = partition_of(key) == PKey() || key == partition_of(kDefaultPKey) ||
                              is_of_guest || std::ranges::count(by_command, partition_of(key)) != 0 ||
                              std::ranges::count(tenant.keys, partition_of(key)) != 0;
      require(is_allowed, "{} is Active, and {} holds P_Key {}", name,
              port == &guard ? "its switch port" : "it", key);
    }
  }
}

}  // namespace ibsmd::chaos
