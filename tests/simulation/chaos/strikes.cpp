#include "tests/simulation/chaos/strikes.hpp"

#include <ranges>

#include "sa/limits.hpp"
#include "tests/simulation/chaos/violation.hpp"
#include "tests/simulation/requests.hpp"

namespace ibsmd::chaos {
namespace {

using wire::Mad;

sim::NodeId any_node(Site& site) {
  const auto node = static_cast<sim::NodeId>(site.dice.below(site.fabric.nodes().size()));
  site.tell("  " + site.fabric.node(node).name);
  return node;
}

sim::PortRef any_port(Site& site, const std::vector<sim::PortRef>& ports) {
  const sim::PortRef port = site.any_of(ports);
  site.tell("  " + site.fabric.nodes().name_of(port));
  return port;
}

// Zero at times, so that the fault also ends.
double any_rate(Site& site, double step) {
  const double rate = step * static_cast<double>(site.dice.below(3));
  site.tell(fmt::format("  {}", rate));
  return rate;
}

// Revives an SM that is dead or hung, and does this to one that runs.
template <void (*kAct)(Site&, Seat&)>
void to_any_sm(Site& site) {
  Seat& seat = site.any_of(site.seats);
  const bool runs = seat.manager->is_running() && !seat.is_hung;
  site.tell(fmt::format("  {}{}", runs ? "" : "no: revive ", seat.host));
  runs ? kAct(site, seat) : site.revive(seat);
}

void kill_sm(Site& /*site*/, Seat& seat) { seat.manager->kill(); }
void hang_sm(Site& site, Seat& seat) { site.hang(seat); }
void reload_sm(Site& /*site*/, Seat& seat) { seat.manager->daemon().reload(); }

void signal_sm(Site& site, Seat& seat) {
  if (site.dice.chance(0.3)) seat.manager->daemon().stop();
  // Its last save may be the one that crashes.
  site.cluster.disk(seat.host).after_save = nullptr;
  if (seat.manager->stop() != 0) throw Violation(seat.host + " did not stop in time, or not with 0");
}

void drain_something(Site& site, Seat& seat) {
  daemon::Daemon& daemon = seat.manager->daemon();
  if (!seat.manager->is_in(wire::SmState::kMaster)) return;
  const sim::PortRef cable = any_port(site, site.trunks);
  const sm::Place place{site.fabric.node(cable.node).guid, site.dice.chance(0.5) ? cable.port : PortNumber()};
  std::set<sm::Place> drained = daemon.persistent().drained;
  if (drained.size() > site.dice.below(3)) {
    site.promises.acknowledge(seat, drained.extract(drained.begin()).value(), false);
  } else if (!site.promises.has_mentioned(place)) {
    drained.insert(place);
    site.promises.acknowledge(seat, place);
  }
  const vendor::Task<> saving = daemon.set_drained(drained);
  daemon.manager().demand(sm::SubnetManager::Demand::kProgramming);
}

void change_partitions(Site& site, Seat& seat) {
  site.edit_partitions_of(seat);
  reload_sm(site, seat);
}

// Most are for the master, which alone takes them.
void change_tenants(Site& site) {
  const bool is_for_any = site.dice.chance(0.1);
  for (Seat& seat : site.seats) {
    const bool is_chosen =
        (is_for_any && seat.manager->is_running()) || seat.manager->is_in(wire::SmState::kMaster);
    if (is_chosen && !seat.is_hung && (&seat == &site.seats.back() || site.dice.chance(0.8)))
      return site.cloud.give_command(seat);
  }
}

void remove_partitions_from_file(Site& site) {
  Seat& seat = site.any_of(site.seats);
  site.tell("  " + seat.host);
  seat.file.partitions.list.reset();
}

// An M_Key that no SM remembers would lock them all out.
void lose_disk(Site& site, Seat& seat) {
  if (site.may_change_m_key) return;
  seat.manager->kill();
  std::optional<daemon::ByteString>& file = site.cluster.disk(seat.host).file;
  const bool is_emptied = !file || file->empty() || site.dice.chance(0.5);
  is_emptied ? file.reset() : void(site.any_of(*file) ^= 1);
  site.promises.lose_disk(seat);
  const bool restarts = site.dice.chance(0.7);
  site.tell(fmt::format("  {}{}", is_emptied ? "emptied" : "damaged", restarts ? ", and restarted" : ""));
  if (restarts) site.revive(seat);
}

void cut_off_leaf(Site& site) {
  const Seat& seat = site.any_of(site.seats);
  site.tell("  of " + seat.host);
  const sim::NodeId leaf = site.fabric.port(seat.place).peer.value().node;
  for (PortNumber number = 1; number <= site.fabric.node(leaf).port_count(); ++number) {
    const auto peer = site.fabric.port({leaf, number}).peer;
    if (peer && site.fabric.node(peer->node).is_switch()) site.fabric.unlink(sim::PortRef{leaf, number});
  }
}

void mend_every_cable(Site& site) {
  for (sim::NodeId node = 0; node < site.fabric.nodes().size(); ++node) site.fabric.relink(node);
}

void toggle_stranger(Site& site) {
  if (site.stranger || site.tenants.empty()) return site.stranger.reset();
  site.stranger.emplace(site.cluster, site.hosts[1]);
}

void read_everything(Site& /*site*/, Seat& seat) {
  if (!seat.manager->is_in(wire::SmState::kMaster)) return;
  seat.manager->daemon().manager().demand(sm::SubnetManager::Demand::kHeavySweep);
}

void crash_in_next_save(Site& site, Seat& seat) {
  support::MemoryStorage& disk = site.cluster.disk(seat.host);
  disk.after_save = [&site, &seat, &disk](const std::optional<daemon::ByteString>& old_file) {
    if (std::exchange(seat.is_crashing, true)) return;
    const std::size_t outcome = site.may_change_m_key ? 0 : site.dice.below(3);
    site.tell(fmt::format("{} crashes and leaves {} file", seat.host,
                          std::array{"the new", "the old", "a torn"}.at(outcome)));
    if (outcome == 1) disk.file = old_file;
    if (outcome == 2) {
      disk.file->resize(site.dice.below(disk.file->size()));
      site.promises.lose_disk(seat);
    }
  };
}

void toggle_full_disk(Site& site) {
  bool& is_full = site.cluster.disk(site.any_of(site.seats).host).is_full;
  is_full = !is_full && !site.may_change_m_key;
}

void swap_hosts(Site& site) {
  const sim::PortRef one = any_port(site, site.hosts);
  const sim::PortRef other = any_port(site, site.hosts);
  site.fabric.swap_cables(one, other);
  site.has_swapped_hosts = true;
  for (const Seat& seat : site.seats) site.has_misled |= seat.place == one || seat.place == other;
}

void swap_trunks(Site& site) {
  const sim::PortRef one = any_port(site, site.trunks);
  const sim::PortRef other = any_port(site, site.trunks);
  site.fabric.swap_cables(one, other);
  site.swapped_trunks.emplace_back(one, other);
  site.has_misled = true;
}

void toggle_silence(Site& site) {
  bool& is_silent = site.fabric.faults(any_node(site)).silent;
  is_silent = !is_silent;
}

void deafen_to_sets(Site& site) {
  site.fabric.faults().on_smp = [node = any_node(site)](const sim::Journey& journey, Mad& mad) {
    const bool is_set = mad[Mad::kMethod] == wire::Method::kSet;
    return is_set && journey.to.node == node ? sim::Fate::kDrop : sim::Fate::kDeliver;
  };
}

void disturb_replies(Site& site) {
  sim::Faults& faults = site.fabric.faults();
  faults.deliver_stray_replies = true;
  faults.late_replies = faults.duplicate_replies = any_rate(site, 0.02);
}

void corrupt_replies(Site& site) {
  site.fabric.faults().corrupt_replies = any_rate(site, 0.01);
  site.has_corrupted |= site.fabric.faults().corrupt_replies > 0;
  site.has_misled |= site.has_corrupted;
}

void slow_down_smas(Site& site) {
  site.fabric.slow_down_smas(std::chrono::microseconds(200 * site.dice.below(3)), 2 + site.dice.below(8));
}

void storm_of_traps(Site& site) {
  using enum wire::TrapNumber;
  static constexpr std::array kTraps{kLinkChanged, kLinkChanged, kLocalChange, kLinkIntegrity};
  const wire::TrapNumber number = site.any_of(kTraps);
  site.fabric.trap_storm(any_port(site, site.trunks), number, 200);
}

// The host's own sends must not fail, and it asks only while its link is Active.
template <void (*kAsk)(Site&, sim::PortRef)>
void from_any_host(Site& site) {
  const sim::PortRef host = any_port(site, site.hosts);
  const double send_errors = std::exchange(site.fabric.faults().send_errors, 0);
  const sim::NodePort& port = site.fabric.port(host);
  if (port.is_active() && is_unicast(port.info[wire::PortInfo::kMasterSmLid])) kAsk(site, host);
  site.fabric.faults().send_errors = send_errors;
}

Gid any_group(Site& site) {
  return support::test_mgid(static_cast<std::uint16_t>(site.dice.below(kGroupsInUse)));
}

void join_group(Site& site, sim::PortRef host) { support::join(site.cluster, host, any_group(site)); }
void leave_group(Site& site, sim::PortRef host) { support::leave(site.cluster, host, any_group(site)); }

// Asks, and notes the answer as a promise of the SM that gave it, if it is plain which that was.
template <class Ask>
void ask_for_promise(Site& site, const Promises::Service& service, bool exists, Ask ask) {
  const auto answered = [](const Seat& seat) {
    return seat.manager->is_running() ? seat.manager->daemon().sa_counters().answered : 0;
  };
  std::vector<std::uint64_t> before;
  std::ranges::transform(site.seats, std::back_inserter(before), answered);
  site.promises.doubt(service);
  if (!ask()) return;
  std::vector<const Seat*> servers;
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (answered(site.seats[at]) != before[at]) servers.push_back(&site.seats[at]);
  }
  if (servers.size() == 1 && servers[0]->manager->is_running())
    site.promises.acknowledge(*servers[0], service, exists);
}

void register_service(Site& site, sim::PortRef host) {
  const Promises::Service service{host, site.promises.services().size() + 1};
  site.tell(fmt::format("  service {}", service.id));
  ask_for_promise(site, service, true,
                  [&] { return support::register_service(site.cluster, host, service.id); });
}

void delete_service(Site& site, sim::PortRef host) {
  const std::vector<Promises::Service> all = site.promises.services();
  if (all.empty()) return;
  const Promises::Service service = site.any_of(all);
  site.tell(fmt::format("  service {}", service.id));
  ask_for_promise(site, service, false,
                  [&] { return support::delete_service(site.cluster, host, service.id); });
}

void flood_sa(Site& site, sim::PortRef host) {
  static constexpr std::array kAttributes{wire::PathRecord::kAttribute, wire::NodeRecord::kAttribute,
                                          wire::McMemberRecord::kAttribute, wire::PortInfoRecord::kAttribute};
  support::Client client(site.cluster, host);
  site.flooders.insert(host);
  // Now and then, more than the SA will hold for one port.
  const std::size_t count = site.dice.chance(0.1) ? 2 * sa::kMaxPendingPerPort : 100;
  for (std::size_t at = 0; at < count; ++at) {
    const wire::Method method = at % 50 == 0 ? wire::Method::kGetTable : wire::Method::kGet;
    Mad request = Mad::request(wire::MadClass::kSubnetAdministration, method, site.any_of(kAttributes));
    client.port().send(client.sa_address(), request.set(Mad::kTransaction, at + 1).bytes, client.patience);
  }
}

constexpr std::array kStrikes{
    Strike{"cut a cable", [](Site& site) { site.fabric.unlink(any_port(site, site.trunks)); }},
    Strike{"mend a cable", [](Site& site) { site.fabric.relink(any_port(site, site.trunks)); }},
    Strike{"unplug a node", [](Site& site) { site.fabric.unlink(any_node(site)); }},
    Strike{"plug a node in", [](Site& site) { site.fabric.relink(any_node(site)); }},
    Strike{"reboot a node", [](Site& site) { site.fabric.reboot(any_node(site)); }},
    Strike{"reboot a switch", [](Site& site) { site.fabric.reboot(any_port(site, site.trunks).node); }},
    Strike{"swap two hosts", swap_hosts},
    Strike{"swap two trunks", swap_trunks},
    Strike{"toggle a node's silence", toggle_silence},
    Strike{"have one node take no Sets", deafen_to_sets},
    Strike{"lose requests", [](Site& site) { site.fabric.faults().request_loss = any_rate(site, 0.1); }},
    Strike{"lose replies", [](Site& site) { site.fabric.faults().reply_loss = any_rate(site, 0.1); }},
    Strike{"lose traps", [](Site& site) { site.fabric.faults().trap_loss = any_rate(site, 0.5); }},
    Strike{"delay and double replies", disturb_replies},
    Strike{"corrupt replies", corrupt_replies},
    Strike{"refuse sends", [](Site& site) { site.fabric.faults().send_errors = any_rate(site, 0.02); }},
    Strike{"swallow sends", [](Site& site) { site.fabric.faults().lost_sends = any_rate(site, 0.02); }},
    Strike{"slow the SMAs down", slow_down_smas},
    Strike{"a storm of traps", storm_of_traps},
    Strike{"join", from_any_host<join_group>},
    Strike{"join", from_any_host<join_group>},
    Strike{"leave", from_any_host<leave_group>},
    Strike{"register a service", from_any_host<register_service>},
    Strike{"register a service", from_any_host<register_service>},
    Strike{"delete a service", from_any_host<delete_service>},
    Strike{"cut off an SM's leaf", cut_off_leaf},
    Strike{"mend every cable", mend_every_cable},
    Strike{"start or stop a stranger", toggle_stranger},
    Strike{"lose an SM's disk", to_any_sm<lose_disk>},
    Strike{"change the partitions on one SM", to_any_sm<change_partitions>},
    Strike{"change the partitions on one SM", to_any_sm<change_partitions>},
    Strike{"a tenant command", change_tenants},
    Strike{"a tenant command", change_tenants},
    Strike{"a tenant command", change_tenants},
    Strike{"a tenant command", change_tenants},
    Strike{"change a virtual port", [](Site& site) { site.cloud.change_guest(); }},
    Strike{"change a virtual port", [](Site& site) { site.cloud.change_guest(); }},
    Strike{"change a virtual port", [](Site& site) { site.cloud.change_guest(); }},
    Strike{"remove the partitions from one file", remove_partitions_from_file},
    Strike{"drain or undrain", to_any_sm<drain_something>},
    Strike{"flood the SA", from_any_host<flood_sa>},
    Strike{"kill an SM", to_any_sm<kill_sm>},
    Strike{"signal an SM", to_any_sm<signal_sm>},
    Strike{"hang an SM", to_any_sm<hang_sm>},
    Strike{"reload an SM", to_any_sm<reload_sm>},
    Strike{"drain or undrain", to_any_sm<drain_something>},
    Strike{"ask for a full reading", to_any_sm<read_everything>},
    Strike{"reconfigure", [](Site& site) { site.edit_config(), reload_every_sm(site); }},
    Strike{"edit the files alone", [](Site& site) { site.edit_config(); }},
    Strike{"crash in the next save", to_any_sm<crash_in_next_save>},
    Strike{"toggle a full disk", toggle_full_disk},
};

}  // namespace

std::span<const Strike> strikes() { return kStrikes; }

void reload_every_sm(Site& site) {
  for (Seat& seat : site.seats) {
    if (seat.manager->is_running() && !seat.is_hung) reload_sm(site, seat);
  }
}

void restart_ports_with_anothers_key(Site& site) {
  if (!site.config.keys.m_key_per_port || !(site.has_misled || site.has_swapped_hosts)) return;
  const sm::KnownMKeys known{.seeds = {Key(0xC0DE), Key(0xFEED)}};
  for (sim::NodeId node = 0; node < site.fabric.nodes().size(); ++node) {
    const sim::NodePort& port = site.fabric.port(site.fabric.topology().endport(node));
    const Key key = port.info[wire::PortInfo::kMKey];
    if (key == Key() || std::ranges::count(known.candidates({port.guid}), key) != 0) continue;
    site.tell("restart " + site.fabric.node(node).name);
    site.fabric.reboot(node);
  }
}

void heal(Site& site) {
  site.tell("heal");
  sim::Faults& faults = site.fabric.faults();
  faults = {.after_set = std::move(faults.after_set)};
  for (const auto& [one, other] : std::views::reverse(site.swapped_trunks))
    site.fabric.swap_cables(one, other);
  for (sim::NodeId node = 0; node < site.fabric.nodes().size(); ++node) {
    site.fabric.faults(node) = {};
    site.fabric.relink(node);
  }
  for (Seat& seat : site.seats) {
    site.cluster.disk(seat.host).after_save = nullptr;
    site.cluster.disk(seat.host).is_full = false;
    if (std::exchange(seat.is_crashing, false)) seat.manager->kill();
    site.revive(seat);
  }
}

}  // namespace ibsmd::chaos
