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

bool enforces_both_ways(const PortInfo& info) {
  return info[PortInfo::kEnforceInbound] && info[PortInfo::kEnforceOutbound];
}

}  // namespace

Task<> PKeyProgrammer::program() {
  follow_config();
  std::vector<Change> changes = find_changes();
  warn_of_known_keys();
  if (changes.empty()) co_return;

  const std::size_t window = context_.smps.limits().window;
  const auto take_from = [&](std::size_t at) { return take_away(changes[at]); };
  co_await vendor::for_each_index(context_.reactor, changes.size(), window, take_from);
  const std::set<PKey> unsafe = find_unsafe_partitions(changes);
  const auto hand_to = [&](std::size_t at) { return hand_out(changes[at], unsafe); };
  co_await vendor::for_each_index(context_.reactor, changes.size(), window, hand_to);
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

void PKeyProgrammer::follow_config() {
  rulings_.resize(subnet_.port_slots());
  const config::Partitions& partitions = context_.config.partitions;
  if (policy_.partitions() == partitions) return;
  const std::set<PKey> regrouped = regrouped_partitions(policy_.partitions(), partitions);
  for (const PortIndex port : subnet_.endports()) {
    const auto is_regrouped = [&](PKey key) { return regrouped.contains(partition_of(key)); };
    if (subnet_[port].pkeys && std::ranges::any_of(*subnet_[port].pkeys, is_regrouped))
      regrouped_ports_.push_back(port);
  }
  for (Ruling& ruling : rulings_) ruling = {.guid = ruling.guid};
  policy_ = PartitionPolicy(partitions);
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
  Ruling& ruling = rulings_[endport.value];
  const auto digest = static_cast<std::uint32_t>(
      policy_.reads_descriptions() ? boost::hash_value(subnet_[port.node].description.bytes) : 0);
  if (ruling.grant == nullptr || ruling.guid != port.guid || ruling.description_digest != digest) {
    ruling = {&policy_.grant_for(PortTraits::of(subnet_, endport)), port.guid, digest};
  }

  const bool is_guarded = port.linked() && can_guard(subnet_, port.peer, policy_.partitions().enforcement);
  if (is_guarded && rulings_[port.peer.value].guid != port.guid) ruling.is_in_place = false;
  if (is_in_place(endport) && (!is_guarded || is_in_place(port.peer))) return std::nullopt;
  ruling.is_in_place = false;
  if (is_guarded) rulings_[port.peer.value] = ruling;
  return Change{endport, is_guarded ? port.peer : kNoPort, ruling.grant};
}

// A host that stops answering SMPs drops out of the subnet, but its link still carries data. It must not
// keep its keys that way.
std::optional<PKeyProgrammer::Change> PKeyProgrammer::change_behind_silence(PortIndex port) {
  const PortInfo& info = subnet_[port].info;
  const bool is_guarding = info[PortInfo::kEnforceInbound] || info[PortInfo::kEnforceOutbound];
  if (!is_guarding || info[PortInfo::kState] < wire::PortState::kArmed || is_in_place(port))
    return std::nullopt;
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
  if (change.guard != kNoPort) co_await tables_.read(change.guard, *change.grant);
  if (has_table) co_await tables_.read(change.endport, *change.grant);
  lay_out(change);
  // A link that carries no data yet can go to its new tables in one step.
  if (!carries_data(change)) co_return;

  for (const PortIndex port : {change.guard, change.endport}) {
    if (port == kNoPort || !tables_.is_known(port)) continue;
    PKeyTable kept =
        cut_down(*subnet_[port].pkeys, port == change.guard ? change.guard_table : change.endport_table);
    co_await tables_.write(port, std::move(kept), *change.grant);
  }
  if (change.guard != kNoPort && change.endport != kNoPort && !fitness_.is_fit(change.endport)) {
    co_await confine(change.guard);
  }
}

void PKeyProgrammer::lay_out(Change& change) {
  std::vector<PKey> keys = change.grant->keys;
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
  const bool demands_index0 =
      change.grant->demands_index0 && !keys.empty() && keys.front() == change.grant->keys.front();
  change.endport_table = subnet_.pkey_capacity(change.endport) == 0
                             ? *subnet_[change.endport].pkeys
                             : place(change.endport, demands_index0 ? Index0::kAlways : Index0::kIfFree);
}

// Links with an unfit end are not configured, but a running host must not escape enforcement by being unfit.
Task<> PKeyProgrammer::confine(PortIndex guard) {
  PortInfo wanted = subnet_[guard].info;
  set_enforcement(subnet_, guard, policy_.partitions().enforcement, wanted);
  if (wanted == subnet_[guard].info || !tables_.is_known(guard) || !fitness_.is_fit(guard)) co_return;
  const PortInfo payload = wanted.unchanged();
  const auto reply =
      co_await context_.smps.set(subnet_.target(guard), subnet_.port_info_modifier(guard), payload);
  if (!reply) co_return fitness_.fail(guard, reply);
  subnet_[guard].info.set(PortInfo::kEnforceInbound, reply.data[PortInfo::kEnforceInbound]);
  subnet_[guard].info.set(PortInfo::kEnforceOutbound, reply.data[PortInfo::kEnforceOutbound]);
}

// Those that still have a member that should be gone. Whoever joined one now would meet that member.
std::set<PKey> PKeyProgrammer::find_unsafe_partitions(const std::vector<Change>& changes) {
  std::set<PKey> unsafe;
  const auto add_excess_of = [&](PortIndex port, const Grant& grant) {
    const PKeyTable* const table = port == kNoPort ? nullptr : tables_.last_seen(port);
    if (table == nullptr || tables_.is_known(port)) return;
    for (const PKey key : *table) {
      // Everybody is in the default partition already.
      if (key == PKey() || as_full_member(key) == kDefaultPKey || allows(grant.keys, key)) continue;
      if (!unsafe.insert(partition_of(key)).second) continue;
      context_.problems.note(
          fmt::format("partition {} gets no new members until {} has given up its key; check or unplug it",
                      partition_of(key), subnet_.name(port)));
    }
  };
  for (const Change& change : changes) {
    if (!carries_data(change)) continue;
    add_excess_of(change.guard, *change.grant);
    const bool is_confined = change.guard != kNoPort && subnet_[change.guard].pkeys &&
                             enforces_both_ways(subnet_[change.guard].info);
    if (!is_confined) add_excess_of(change.endport, *change.grant);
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
    co_await tables_.write(port, std::move(safe), *change.grant);
  }
  for (const PortIndex port : {change.guard, change.endport}) {
    if (port != kNoPort) rulings_[port.value].is_in_place = is_whole && tables_.is_known(port);
  }
}

void PKeyProgrammer::report_small_table(PortIndex port, const Change& change, PKey first_left_out) {
  small_tables_.insert(fmt::format(
      "{} has room for {} P_Keys but needs {}, so {} is left out of partitions, among them {}; put it in "
      "fewer",
      subnet_.name(port), subnet_.pkey_capacity(port), change.grant->keys.size(),
      port == change.endport ? "it" : subnet_.name(change.endport), partition_of(first_left_out)));
}

void PKeyProgrammer::warn_of_known_keys() {
  const config::Keys& keys = context_.config.keys;
  std::vector<std::string_view> known;
  if (policy_.has_divided()) {
    if (keys.sm_key == config::Keys().sm_key) known.emplace_back("the default SM_Key");
    if (keys.sa_key == config::Keys().sa_key) known.emplace_back("the default SA_Key");
    if (keys.m_key == Key()) known.emplace_back("no M_Key");
  }
  const std::string text = fmt::format("{}", fmt::join(known, ", "));
  if (std::exchange(known_keys_, text) == text || text.empty()) return;
  context_.log.warn(
      "the subnet has partitions but {}, so root on any host can get round them; choose secret keys", text);
}

}  // namespace ibsmd::sm
