#include "sm/program/pkey_programmer.hpp"

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

#include "sm/policy/pkey_placement.hpp"
#include "sm/policy/port_settings.hpp"

namespace ibsmd::sm {
namespace {

using vendor::Task;
using wire::PortInfo;

constexpr std::size_t kMostSmallTablesNamed = 20;

bool is_enforcing(const PortInfo& info) {
  return info[PortInfo::kEnforceInbound] || info[PortInfo::kEnforceOutbound];
}

bool exceeds(const PKeyTable& table, const Grant& grant) {
  return std::ranges::any_of(table, [&](PKey key) { return key != PKey() && !allows(grant.keys, key); });
}

bool enforces_both_ways(const PortInfo& info) {
  return info[PortInfo::kEnforceInbound] && info[PortInfo::kEnforceOutbound];
}

}  // namespace

Task<> PKeyProgrammer::program() {
  const bool had_list = policy_.partitions().list.has_value();
  const bool has_new_policy = follow_config();
  is_revoking_ |= has_new_policy && had_list;
  if (!policy_.partitions().list) co_await find_partitions();
  // On a large fabric, each pass over the ports takes many milliseconds.
  co_await vendor::Delay(context_.reactor);
  std::vector<Change> changes = find_changes();
  co_await vendor::Delay(context_.reactor);
  checks_.run(policy_, persistent_.found_pkeys, has_new_policy || !changes.empty());

  const std::size_t window = context_.smps.limits().window;
  const auto take_from = [&](std::size_t at) { return take_away(changes[at]); };
  co_await vendor::for_each_index(context_.reactor, changes.size(), window, take_from);
  std::set<PKey> unsafe;
  co_await guests_.take_away(policy_, unsafe);
  co_await disconnect_holdouts(changes, unsafe);
  if (is_revoking_) co_await disconnect_unseen_switches(unsafe);
  unsafe.merge(find_unsafe_partitions(changes));
  const auto hand_to = [&](std::size_t at) { return hand_out(changes[at], unsafe); };
  co_await vendor::for_each_index(context_.reactor, changes.size(), window, hand_to);
  co_await guests_.hand_out(policy_, unsafe);
  unfinished_ = guests_.unfinished();
  for (const Change& change : changes) {
    if (change.endport != kNoPort &&
        (!is_in_place(change.endport) || (change.guard != kNoPort && !is_in_place(change.guard))))
      unfinished_.insert(subnet_[change.endport].guid);
  }
  is_revoking_ &= !unsafe.empty() || !unfinished_.empty();
  tables_.drop_unused();

  std::size_t named = 0;
  for (const std::string& text : small_tables_) {
    if (++named <= kMostSmallTablesNamed) context_.problems.note(text);
  }
  if (named > kMostSmallTablesNamed) {
    context_.problems.note(fmt::format("{} more P_Key tables are too small", named - kMostSmallTablesNamed));
  }
  small_tables_.clear();
}

bool PKeyProgrammer::follow_config() {
  rulings_.resize(subnet_.port_slots());
  const config::Partitions& partitions = context_.config.partitions;
  if (partitions.list && persistent_.found_pkeys.is_partitioned) {
    persistent_.found_pkeys = {};
    ++persistent_.found_pkeys_revision;
  }
  if (policy_.partitions() == partitions) return false;
  const std::set<PKey> regrouped = regrouped_partitions(policy_.partitions(), partitions);
  for (const PortIndex port : subnet_.endports()) {
    const auto is_regrouped = [&](PKey key) { return regrouped.contains(partition_of(key)); };
    if (subnet_[port].pkeys && std::ranges::any_of(*subnet_[port].pkeys, is_regrouped))
      regrouped_ports_.push_back(port);
  }
  // A new list mostly concerns a few ports, and the others need not be gone through again.
  PartitionPolicy fresh(partitions, &persistent_.found_pkeys);
  const bool is_like_last = partitions.list && policy_.partitions().list &&
                            partitions.enforcement == policy_.partitions().enforcement;
  std::vector<std::pair<PortIndex, Ruling>> standing;
  for (const PortIndex endport : is_like_last ? subnet_.endports() : std::vector<PortIndex>()) {
    const Ruling& last = rulings_[endport.value];
    if (last.grant == nullptr || last.has_guests || last.guid != subnet_[endport].guid) continue;
    const Grant& grant = fresh.grant_for(PortTraits::of(subnet_, endport));
    if (grant != *last.grant) continue;
    for (const PortIndex port : {endport, subnet_[endport].peer}) {
      if (port == kNoPort || rulings_[port.value].grant != last.grant ||
          rulings_[port.value].guid != last.guid)
        continue;
      standing.emplace_back(port, rulings_[port.value]).second.grant = &grant;
    }
  }
  forget_rulings();
  policy_ = std::move(fresh);
  for (const auto& [port, ruling] : standing) rulings_[port.value] = ruling;
  return true;
}

void PKeyProgrammer::forget_rulings() {
  for (Ruling& ruling : rulings_) ruling = {.guid = ruling.guid};
}

Task<> PKeyProgrammer::read(std::vector<PortIndex> endports) {
  const auto read_one = [this](PortIndex port) { return read_with_guard(port); };
  return context_.across_devices(std::move(endports), read_one);
}

Task<> PKeyProgrammer::read_with_guard(PortIndex endport) {
  const Grant nothing;
  const PortIndex guard = subnet_[endport].peer;
  if (guard != kNoPort && is_enforcing(subnet_[guard].info)) co_await tables_.read(guard, nothing);
  co_await tables_.read(endport, nothing);
}

// One corrupt reply must not pass for a policy, so a table that shows partitions is read twice.
Task<> PKeyProgrammer::confirm_tenants_keys(std::vector<PortIndex> endports) {
  std::map<PortIndex, std::shared_ptr<const PKeyTable>> first_readings;
  std::erase_if(endports, [&](PortIndex endport) {
    const std::size_t before = first_readings.size();
    for (const PortIndex port : {endport, subnet_[endport].peer}) {
      const bool was_read = port == endport || (port != kNoPort && is_enforcing(subnet_[port].info));
      if (was_read && tables_.is_known(port) && !is_open_table(*subnet_[port].pkeys))
        first_readings[port] = std::exchange(subnet_[port].pkeys, nullptr);
    }
    return first_readings.size() == before;
  });
  co_await read(std::move(endports));
  for (const auto& [port, table] : first_readings) {
    if (!tables_.is_known(port) || *subnet_[port].pkeys == *table) continue;
    subnet_[port].pkeys = nullptr;
    quarantine_.fail(port, "shows other P_Keys at each reading");
  }
}

Task<> PKeyProgrammer::find_partitions() {
  std::vector<PortIndex> newcomers = subnet_.endports();
  std::erase_if(newcomers, [this](PortIndex port) { return finder_.has_met(subnet_[port].guid); });
  co_await read(newcomers);
  co_await confirm_tenants_keys(newcomers);

  std::vector<PKeySighting> sightings;
  for (const PortIndex index : newcomers) {
    const Port& port = subnet_[index];
    const bool is_guarded = port.linked() && is_enforcing(subnet_[port.peer].info);
    if (!tables_.is_known(index) || (is_guarded && !tables_.is_known(port.peer))) continue;
    const Port& its_switch = subnet_[subnet_.endport_of(port.linked() ? port.peer : index)];
    sightings.push_back({.guid = port.guid,
                         .table = *port.pkeys,
                         .guard_table = is_guarded ? std::optional(*subnet_[port.peer].pkeys) : std::nullopt,
                         .is_running = port.number == 0 ? port.info[PortInfo::kLid] != Lid()
                                                        : port.state() >= wire::PortState::kArmed,
                         .is_on_new_switch = !finder_.has_met(its_switch.guid)});
  }
  add_guest_sightings(sightings);
  if (finder_.learn(sightings, persistent_.found_pkeys)) ++persistent_.found_pkeys_revision;
  // A merge with another SM's state may have changed them too.
  if (std::exchange(found_revision_, persistent_.found_pkeys_revision) != persistent_.found_pkeys_revision)
    forget_rulings();
}

void PKeyProgrammer::add_guest_sightings(std::vector<PKeySighting>& sightings) const {
  for (const auto& [host, ports] : subnet_.virtual_ports()) {
    const PortIndex guard = subnet_[host].peer;
    const bool is_guarded = is_enforcing(subnet_[guard].info) && tables_.is_known(guard);
    for (const VirtualPort& port : ports) {
      if (port.standing != VirtualPort::Standing::kGuest || port.state() < wire::PortState::kArmed ||
          finder_.has_met(port.guid()))
        continue;
      sightings.push_back(
          {port.guid(), port.held, is_guarded ? std::optional(*subnet_[guard].pkeys) : std::nullopt, true});
    }
  }
}

std::vector<PKeyProgrammer::Change> PKeyProgrammer::find_changes() {
  std::vector<Change> changes;
  for (PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
    const Port& state = subnet_[port];
    if (state.linked() && !state.is_endport()) continue;
    auto change = state.is_endport() ? change_of_endport(port) : change_behind_silence(port);
    if (change) changes.push_back(std::move(*change));
  }
  return changes;
}

std::optional<PKeyProgrammer::Change> PKeyProgrammer::change_of_endport(PortIndex endport) {
  const Port& port = subnet_[endport];
  // Its tables could not be read, and they are the only record of what it may have.
  if (!policy_.partitions().list && !finder_.has_met(port.guid)) return std::nullopt;
  Ruling& ruling = rulings_[endport.value];
  const auto digest = static_cast<std::uint32_t>(
      policy_.reads_descriptions() ? boost::hash_value(subnet_[port.node].description.bytes) : 0);
  if (ruling.grant == nullptr || ruling.guid != port.guid || ruling.description_digest != digest) {
    ruling = {&policy_.grant_for(PortTraits::of(subnet_, endport)), port.guid, digest};
  }

  const bool is_guarded = port.linked() && can_guard(subnet_, port.peer, policy_.partitions().enforcement);
  if (is_guarded && rulings_[port.peer.value].guid != port.guid) ruling.is_in_place = false;
  const std::set<PKey> of_guests = guests_.keys_behind(endport, policy_);
  if (std::exchange(ruling.has_guests, !of_guests.empty()) || ruling.has_guests) ruling.is_in_place = false;
  if (is_in_place(endport) && (!is_guarded || is_in_place(port.peer))) return std::nullopt;
  ruling.is_in_place = false;
  if (is_guarded) {
    rulings_[port.peer.value] = {ruling.grant, ruling.guid, ruling.description_digest};
    unguarded_.erase(port.peer);
  }
  return Change{endport, is_guarded ? port.peer : kNoPort, ruling.grant,
                of_guests.empty() ? ruling.grant : &policy_.widened(*ruling.grant, of_guests)};
}

// A host that stops answering SMPs drops out of the subnet, but its link still carries data. It must not
// keep its keys that way.
std::optional<PKeyProgrammer::Change> PKeyProgrammer::change_behind_silence(PortIndex port) {
  const PortInfo& info = subnet_[port].info;
  if (!is_enforcing(info) || info[PortInfo::kState] < wire::PortState::kArmed || is_in_place(port))
    return std::nullopt;
  if (!policy_.partitions().list && rulings_[port.value].guid == Guid()) return std::nullopt;
  if (!subnet_.node_of(port).is_switch() || subnet_.pkey_capacity(port) == 0) return std::nullopt;
  Ruling& ruling = rulings_[port.value];
  if (ruling.grant == nullptr) ruling.grant = &policy_.grant_for({.guid = ruling.guid});
  return Change{kNoPort, port, ruling.grant};
}

bool PKeyProgrammer::carries_data(const Change& change) const {
  const Port& port = subnet_[change.endport == kNoPort ? change.guard : change.endport];
  return port.number == 0 || port.state() >= wire::PortState::kArmed;
}

Task<> PKeyProgrammer::take_away(Change& change) {
  // An endport with no table is taken to be in the default partition, as far as it may be.
  const bool has_table = change.endport != kNoPort && subnet_.pkey_capacity(change.endport) != 0;
  if (change.endport != kNoPort && !has_table) {
    tables_.remember(change.endport,
                     {allows(change.grant->keys, kDefaultPKey) ? kDefaultPKey : partition_of(kDefaultPKey)});
  }
  if (change.guard != kNoPort) co_await tables_.read(change.guard, *change.guard_grant);
  if (has_table) co_await tables_.read(change.endport, *change.grant);
  lay_out(change);
  // A link that carries no data yet can go to its new tables in one step.
  if (!carries_data(change)) co_return;

  for (const PortIndex port : {change.guard, change.endport}) {
    if (port == kNoPort || !tables_.is_known(port)) continue;
    PKeyTable kept =
        cut_down(*subnet_[port].pkeys, port == change.guard ? change.guard_table : change.endport_table);
    co_await tables_.write(port, std::move(kept), port == change.guard ? *change.guard_grant : *change.grant);
  }
  if (change.guard != kNoPort && change.endport != kNoPort && !quarantine_.admits(change.endport)) {
    co_await confine(change.guard);
  }
}

void PKeyProgrammer::lay_out(Change& change) {
  std::vector<PKey> keys = change.guard_grant->keys;
  const auto place = [&](PortIndex port, Index0 index0) {
    PKeyPlacement placement = place_pkeys(*subnet_[port].pkeys, keys, subnet_.pkey_capacity(port), index0);
    if (!placement.left_out.empty() && change.endport != kNoPort) {
      report_small_table(port, change, placement.left_out.front());
      change.fits = false;
      // A key that the switch would drop is of no use to the host, and would mislead the SA.
      std::erase_if(
          keys, [&](PKey key) { return std::ranges::find(placement.table, key) == placement.table.end(); });
    }
    return std::move(placement.table);
  };
  if (change.guard != kNoPort && tables_.is_known(change.guard))
    change.guard_table = place(change.guard, Index0::kIfFree);
  if (change.endport == kNoPort || !tables_.is_known(change.endport)) return;
  std::erase_if(keys, [&](PKey key) { return std::ranges::count(change.grant->keys, key) == 0; });
  const bool demands_index0 =
      change.grant->demands_index0 && !keys.empty() && keys.front() == change.grant->keys.front();
  change.endport_table = subnet_.pkey_capacity(change.endport) == 0
                             ? *subnet_[change.endport].pkeys
                             : place(change.endport, demands_index0 ? Index0::kAlways : Index0::kIfFree);
}

// Links with a quarantined end are not configured, but a running host must not escape enforcement so.
Task<> PKeyProgrammer::confine(PortIndex guard) {
  PortInfo wanted = subnet_[guard].info;
  set_enforcement(subnet_, guard, policy_.partitions().enforcement, wanted);
  if (wanted == subnet_[guard].info || !tables_.is_known(guard) || !quarantine_.admits(guard)) co_return;
  const PortInfo payload = wanted.unchanged();
  const auto reply =
      co_await context_.smps.set(subnet_.target(guard), subnet_.port_info_modifier(guard), payload);
  if (!reply) co_return quarantine_.fail(guard, reply);
  subnet_[guard].info.set(PortInfo::kEnforceInbound, reply.data[PortInfo::kEnforceInbound]);
  subnet_[guard].info.set(PortInfo::kEnforceOutbound, reply.data[PortInfo::kEnforceOutbound]);
}

bool PKeyProgrammer::is_confined(const Change& change) const {
  return change.guard != kNoPort && subnet_[change.guard].pkeys &&
         enforces_both_ways(subnet_[change.guard].info);
}

// The host may fall silent later, and then only its switch port's ruling tells what it holds.
void PKeyProgrammer::note_unguarded(const Change& change) {
  if (change.endport == kNoPort || !subnet_[change.endport].linked()) return;
  const Port& host = subnet_[change.endport];
  if (!subnet_.is_edge_port(host.peer) || change.endport == subnet_.local_port()) return;
  Ruling& ruling = rulings_[host.peer.value];
  ruling.guid = host.guid;
  ruling.grant = change.grant;
  if (is_confined(change)) {
    unguarded_.erase(host.peer);
  } else if (tables_.is_known(change.endport)) {
    unguarded_[host.peer] = host.pkeys;
  } else if (const PKeyTable* const table = tables_.last_seen(change.endport)) {
    unguarded_[host.peer] = std::make_shared<const PKeyTable>(*table);
  }
}

// A host that keeps keys which it should have lost, where its switch does not stop it.
Task<> PKeyProgrammer::disconnect_holdouts(const std::vector<Change>& changes, std::set<PKey>& unsafe) {
  for (const Change& change : changes) note_unguarded(change);
  const auto is_running = [this](PortIndex port) {
    return subnet_.node_of(port).present && subnet_[port].state() >= wire::PortState::kArmed;
  };
  std::erase_if(unguarded_, [&](const auto& entry) {
    const bool has_host =
        subnet_[entry.first].linked() ? subnet_.is_edge_port(entry.first) : is_running(entry.first);
    return !entry.second || !has_host;
  });
  std::vector<PortIndex> ports;
  for (const auto& [port, held] : unguarded_) {
    Ruling& ruling = rulings_[port.value];
    if (!is_running(port) || (enforces_both_ways(subnet_[port].info) && tables_.is_known(port))) continue;
    // One failure may be a lost packet. A host that has left the subnet has failed twice already.
    const PortIndex host = subnet_[port].peer;
    if (host != kNoPort &&
        !context_.problems.is_confirmed(Problems::Stage::kProgramming, context_.place(host)))
      continue;
    if (ruling.grant == nullptr) ruling.grant = &policy_.grant_for({.guid = ruling.guid});
    if (exceeds(*held, *ruling.grant)) ports.push_back(port);
  }
  const auto take_one_down = [&](PortIndex port) { return take_link_down(port, unsafe); };
  co_await context_.across_devices(std::move(ports), take_one_down);
}

// The link trains again, and stays in Init until what is behind it takes its keys.
Task<vendor::SmpVerdict> PKeyProgrammer::set_link_down(PortIndex port) {
  const PortInfo payload = subnet_[port].info.unchanged().set(PortInfo::kState, wire::PortState::kDown);
  const auto reply =
      co_await context_.smps.set(subnet_.target(port), subnet_.port_info_modifier(port), payload);
  if (!reply) co_return reply;
  subnet_[port].info.set(PortInfo::kState, wire::PortState::kInit);
  if (subnet_[port].linked()) subnet_[subnet_[port].peer].info.set(PortInfo::kState, wire::PortState::kInit);
  dirty_.ports.insert(context_.place(port));
  co_return reply;
}

Task<> PKeyProgrammer::take_link_down(PortIndex port, std::set<PKey>& unsafe) {
  const vendor::SmpVerdict reply = co_await set_link_down(port);
  const Ruling& ruling = rulings_[port.value];
  if (!reply) {
    for (const PKey key : *unguarded_.at(port)) {
      if (!allows(ruling.grant->keys, key) && !is_default_partition(key)) unsafe.insert(partition_of(key));
    }
    co_return quarantine_.fail(port, reply);
  }
  context_.log.warn(
      "the link of {} is taken down: its host {} does not give up P_Keys, and the switch does not stop it",
      subnet_.name(port), ruling.guid);
}

// A switch that has fallen silent still forwards, and the hosts behind it keep whatever keys they had.
Task<> PKeyProgrammer::disconnect_unseen_switches(std::set<PKey>& unsafe) {
  std::vector<PortIndex> ports;
  for (PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
    const bool is_stray = subnet_[port].state() == wire::PortState::kActive && !subnet_[port].linked() &&
                          !subnet_[port].is_endport();
    if (is_stray && subnet_.node_of(port).present && rulings_[port.value].guid == Guid())
      ports.push_back(port);
  }
  const auto disconnect_one = [&](PortIndex port) { return disconnect_unseen_switch(port, unsafe); };
  co_await context_.across_devices(std::move(ports), disconnect_one);
}

Task<> PKeyProgrammer::disconnect_unseen_switch(PortIndex port, std::set<PKey>& unsafe) {
  if (const vendor::SmpVerdict verdict = co_await set_link_down(port); !verdict) {
    for (const config::Partition& partition : partitions_in_force(policy_.partitions())) {
      if (!is_default_partition(partition.key)) unsafe.insert(partition.key);
    }
    co_return quarantine_.fail(port, verdict);
  }
  context_.log.warn(
      "the link of {} is taken down: the partitions have changed, and what is behind it does not answer",
      subnet_.name(port));
}

// Those that still have a member that should be gone. Whoever joined one now would meet that member.
std::set<PKey> PKeyProgrammer::find_unsafe_partitions(const std::vector<Change>& changes) {
  std::set<PKey> unsafe;
  const auto add_excess_of = [&](PortIndex port, const Grant& grant) {
    const PKeyTable* const table = port == kNoPort ? nullptr : tables_.last_seen(port);
    if (table == nullptr || tables_.is_known(port)) return;
    for (const PKey key : *table) {
      // Everybody is in the default partition already.
      if (key == PKey() || is_default_partition(key) || allows(grant.keys, key)) continue;
      if (!unsafe.insert(partition_of(key)).second) continue;
      context_.problems.note(
          fmt::format("partition {} gets no new members until {} has given up its key; check or unplug it",
                      partition_of(key), subnet_.name(port)));
    }
  };
  for (const Change& change : changes) {
    if (!carries_data(change)) continue;
    add_excess_of(change.guard, *change.guard_grant);
    if (!is_confined(change)) add_excess_of(change.endport, *change.grant);
  }
  return unsafe;
}

Task<> PKeyProgrammer::hand_out(Change& change, const std::set<PKey>& unsafe) {
  bool is_whole = change.fits;
  for (const PortIndex port : {change.guard, change.endport}) {
    if (port == kNoPort || change.endport == kNoPort || !tables_.is_known(port)) continue;
    const PKeyTable& wanted = port == change.guard ? change.guard_table : change.endport_table;
    PKeyTable safe = without_gains(*subnet_[port].pkeys, wanted, unsafe);
    is_whole &= safe == wanted;
    co_await tables_.write(port, std::move(safe), port == change.guard ? *change.guard_grant : *change.grant);
  }
  for (const PortIndex port : {change.guard, change.endport}) {
    if (port != kNoPort) rulings_[port.value].is_in_place = is_whole && tables_.is_known(port);
  }
  note_unguarded(change);
}

void PKeyProgrammer::report_small_table(PortIndex port, const Change& change, PKey first_left_out) {
  small_tables_.insert(fmt::format(
      "{} has room for {} P_Keys but needs {}, so {} is left out of partitions, among them {}; put it in "
      "fewer",
      subnet_.name(port), subnet_.pkey_capacity(port),
      (port == change.guard ? change.guard_grant : change.grant)->keys.size(),
      port == change.endport ? "it" : subnet_.name(change.endport), partition_of(first_left_out)));
}

}  // namespace ibsmd::sm
