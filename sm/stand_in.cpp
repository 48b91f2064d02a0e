#include "sm/stand_in.hpp"

#include "sm/policy/partition_policy.hpp"
#include "sm/policy/pkey_placement.hpp"
#include "sm/subnet/directed_routes.hpp"
#include "sm/sweep/discovery.hpp"
#include "sm/sweep/plausibility.hpp"

namespace ibsmd::sm {
namespace {

using vendor::Task;
using wire::PKeyBlock;
using wire::PortInfo;

// Each costs every retry. The last master's host may be one; many mean that the view is of no use.
constexpr std::size_t kMostSilentPorts = 2;

}  // namespace

StandIn::StandIn(const Services& services, FormerView former)
    : context_(services), routes_(std::move(former.routes)), former_master_(former.master) {
  subnet_ = std::move(former.subnet);
  subnet_.set_names(services.config.node_names);
  for (const PortIndex port : subnet_.endports())
    subnet_[port].m_key = m_key_of(services.config.keys, subnet_[port].guid);
}

Task<bool> StandIn::confirm() {
  if (!find_own_port()) object("it lacks this port, or a way from here to every switch");
  if (objection_.empty()) co_await confirm_endport(subnet_.local_port());
  if (objection_.empty()) {
    if (const bool are_unchanged = co_await confirm_switches(); !are_unchanged)
      object("a switch, or a cable between switches, has changed");
  }
  const auto confirm_one = [this](PortIndex port) {
    return is_running(port) ? confirm_endport(port) : confirm_idle(port);
  };
  if (objection_.empty()) co_await context_.across_devices(subnet_.endports(), confirm_one);
  if (!objection_.empty()) context_.log.info("the last master's view is not used: {}", objection_);
  const bool is_current = objection_.empty();
  co_return is_current;
}

void StandIn::object(std::string reason) {
  if (objection_.empty()) objection_ = std::move(reason);
}

bool StandIn::find_own_port() {
  const auto own = subnet_.find_endport(context_.dispatcher.identity().guid);
  if (!own) return false;
  subnet_.set_local_port(*own);
  return find_directed_routes(subnet_, {}).empty();
}

// Hosts may have come and gone. Anything else needs a repair first, or the SA would deny paths that return.
Task<bool> StandIn::confirm_switches() {
  const auto incarnations = [this] {
    std::vector<std::uint32_t> all;
    for (const NodeIndex node : subnet_.switches()) all.push_back(subnet_[node].incarnation);
    return all;
  };
  const std::vector<std::uint32_t> before = incarnations();
  const std::size_t trunks = count_active_trunks();
  DirtySet dirty{.any_switch = true};
  Discovery discovery(context_, dirty, false);
  co_await discovery.run();
  const bool are_same = incarnations() == before && count_active_trunks() == trunks;
  const bool are_sound = are_same && !context_.problems.next_retry();
  co_return are_sound;
}

std::size_t StandIn::count_active_trunks() const {
  std::size_t count = 0;
  for (PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
    if (subnet_.is_trunk(port) && subnet_[port].state() == wire::PortState::kActive) ++count;
  }
  return count;
}

bool StandIn::is_running(PortIndex port) const {
  return subnet_[port].lid != Lid() &&
         (!subnet_[port].linked() || subnet_[port].state() == wire::PortState::kActive);
}

// The last master may have activated it since, and what it has registered would be dropped.
Task<> StandIn::confirm_idle(PortIndex port) {
  subnet_[port].pkeys = nullptr;
  if (!objection_.empty() || !subnet_[port].linked()) co_return;
  const PortIndex facing = subnet_[port].peer;
  const auto reply =
      co_await context_.smps.get<PortInfo>(subnet_.target(facing), subnet_.port_info_modifier(facing));
  if (!reply || reply.data[PortInfo::kState] == wire::PortState::kActive)
    object(subnet_.name(port) + " has changed");
}

Task<> StandIn::confirm_endport(PortIndex port) {
  if (!objection_.empty()) co_return;
  auto reply = co_await context_.smps.get<PortInfo>(subnet_.target(port), subnet_.port_info_modifier(port));
  const Port& known = subnet_[port];
  if (reply) {
    const bool has_our_key = reply.data[PortInfo::kMKey] == known.m_key;
    if (!has_our_key || !is_plausible(reply.data, known.number) || reply.data[PortInfo::kLid] != known.lid ||
        reply.data[PortInfo::kMasterSmLid] != former_master_ ||
        differ(reply.data, known.info, PortInfo::kState, PortInfo::kLmc, PortInfo::kGidPrefix,
               PortInfo::kNeighborMtu, PortInfo::kOperationalVls, PortInfo::kMKeyProtection,
               PortInfo::kMKeyLeaseSeconds))
      co_return object(subnet_.name(port) + " has changed");
    subnet_.record(port, reply.data);
    if (const bool is_read = co_await read_pkeys(port); is_read) co_return;
  } else {
    // A discovery would leave it out, and so no election waits for an SM there.
    constexpr auto kIsSm = static_cast<std::uint32_t>(wire::Capability::kIsSm);
    subnet_[port].info.set(PortInfo::kCapabilities, known.info[PortInfo::kCapabilities] & ~kIsSm);
  }
  subnet_[port].pkeys = nullptr;
  if (++silent_ports_ > kMostSilentPorts || port == subnet_.local_port())
    object(subnet_.name(port) + " does not answer");
}

// Only as far as the table was in use. A key that is missed costs a path, and cannot give one.
Task<bool> StandIn::read_pkeys(PortIndex port) {
  const std::shared_ptr<const PKeyTable> mirrored = subnet_[port].pkeys;
  if (!mirrored || subnet_.pkey_capacity(port) == 0) co_return true;
  PKeyTable table(mirrored->size());
  for (std::size_t first = 0; first < table.size(); first += PKeyBlock::kEntries) {
    const auto reply = co_await context_.smps.get<PKeyBlock>(
        subnet_.target(port), subnet_.pkey_modifier(port, first / PKeyBlock::kEntries));
    if (!reply) co_return false;
    for (std::size_t at = first; at < std::min(table.size(), first + PKeyBlock::kEntries); ++at)
      table[at] = reply.data.at(at - first);
  }
  if (table != *mirrored) subnet_[port].pkeys = std::make_shared<const PKeyTable>(std::move(table));
  co_return true;
}

Task<std::shared_ptr<const View>> StandIn::make_view(const FoundPKeys& found) {
  const PortIndex own = subnet_.local_port();
  const PortIndex guard = subnet_[own].peer;
  for (const PortIndex port : {guard, own}) {
    if (port == kNoPort || (port == guard && !subnet_[guard].pkeys)) continue;
    if (const bool has_joined = co_await join_default_partition(port); !has_joined) co_return nullptr;
  }
  // The last master may have died before it took a key away.
  PartitionPolicy policy(context_.config.partitions, &found);
  for (const PortIndex port : subnet_.endports()) {
    std::shared_ptr<const PKeyTable>& table = subnet_[port].pkeys;
    if (!table) continue;
    PKeyTable allowed = cut_down(*table, policy.grant_for(PortTraits::of(subnet_, port)).keys);
    if (allowed != *table) table = std::make_shared<const PKeyTable>(std::move(allowed));
  }
  co_return std::make_shared<const View>(subnet_, routes_);
}

// A standby may be a limited member, as the hosts are, and they must reach the SA.
Task<bool> StandIn::join_default_partition(PortIndex port) {
  if (!subnet_[port].pkeys) co_return false;
  PKeyTable table = *subnet_[port].pkeys;
  if (allows(table, kDefaultPKey)) co_return true;
  const auto index =
      static_cast<std::size_t>(std::ranges::find(table, partition_of(kDefaultPKey)) - table.begin());
  if (index == table.size()) co_return false;

  const std::uint32_t modifier = subnet_.pkey_modifier(port, index / PKeyBlock::kEntries);
  auto reply = co_await context_.smps.get<PKeyBlock>(subnet_.target(port), modifier);
  if (!reply || reply.data.at(index % PKeyBlock::kEntries) != table[index]) co_return false;
  reply.data.put(index % PKeyBlock::kEntries, kDefaultPKey);
  reply = co_await context_.smps.set(subnet_.target(port), modifier, reply.data);
  table[index] = kDefaultPKey;
  subnet_[port].pkeys = std::make_shared<const PKeyTable>(std::move(table));
  co_return static_cast<bool>(reply);
}

Task<std::vector<Guid>> StandIn::announce() {
  std::vector<Guid> told;
  std::vector<PortIndex> ports = subnet_.endports();
  std::erase_if(ports, [this](PortIndex port) { return !is_running(port) || !subnet_[port].pkeys; });
  silent_ports_ = 0;
  const auto tell_one = [&](PortIndex port) { return announce_to(port, told); };
  co_await context_.across_devices(std::move(ports), tell_one);
  co_return told;
}

// Whoever is missed is told by the sweep.
Task<> StandIn::announce_to(PortIndex port, std::vector<Guid>& told) {
  if (silent_ports_ > kMostSilentPorts) co_return;
  PortInfo payload = subnet_[port].info.unchanged();
  payload.set(PortInfo::kMasterSmLid, subnet_[subnet_.local_port()].lid);
  payload.set(PortInfo::kClientReregister, payload.has(wire::Capability::kClientReregister));
  const auto reply =
      co_await context_.smps.set(subnet_.target(port), subnet_.port_info_modifier(port), payload);
  if (reply) told.push_back(subnet_[port].guid);
  if (reply.outcome == vendor::SmpOutcome::kSilent) ++silent_ports_;
}

}  // namespace ibsmd::sm
