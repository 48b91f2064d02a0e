#include "sm/virtual/virtual_port_reader.hpp"

#include "sm/policy/found_pkeys.hpp"
#include "vendor/text/phrases.hpp"

namespace ibsmd::sm {
namespace {

using vendor::Task;
using wire::VirtualizationInfo;
using wire::VPortInfo;
using wire::VPortPKeyBlock;
using Standing = VirtualPort::Standing;

constexpr std::uint16_t kHighestVirtualIndex = 1023;
constexpr std::size_t kMostVirtualPKeys = 256;
constexpr std::size_t kTriesOfAKind = 4;
constexpr std::size_t kPollsPerAudit = 128;
constexpr std::size_t kMostVirtualProblems = 20;

std::uint16_t top_index_of(const VirtualizationInfo& info) {
  return std::min(info[VirtualizationInfo::kTopIndex], kHighestVirtualIndex);
}

bool reads_alike(const VirtualPort& one, const VirtualPort& other) {
  return one.index == other.index && one.description == other.description && one.held == other.held &&
         !differ(one.info, other.info, VPortInfo::kState, VPortInfo::kNeedsLid, VPortInfo::kLid,
                 VPortInfo::kLidOwner, VPortInfo::kPortGuid);
}

}  // namespace

Task<bool> VirtualPortReader::read() {
  std::vector<PortIndex> ports = subnet_.endports();
  std::erase_if(ports, [this](PortIndex port) {
    return subnet_.node_of(port).is_switch() || subnet_.node_of(port).is_aggregation_node() ||
           !subnet_[port].linked();
  });
  co_await kinds_.meet(ports, is_on() ? kTriesOfAKind : 1);
  std::erase_if(ports, [this](PortIndex port) { return !kinds_.is_capable(port); });
  capable_ports_ = ports.size();
  if (!ports.empty() && !std::exchange(has_told_of_feature_, true)) {
    context_.log.info("{} could have virtual ports, which {}", text::counted(ports.size(), "port", "ports"),
                      is_on() ? "are managed; that is experimental"
                              : "stay down unless subnet.virtual_ports is experimental");
  }
  if (!is_on()) ports.clear();

  const auto read_due_host = [this](PortIndex port) { return read_host(port); };
  std::vector<PortIndex> due = find_due_hosts(ports);
  co_await context_.across_devices(due, read_due_host);
  // One adapter may have confirmed the modifiers after others of its kind were passed over.
  std::erase_if(due, [this](PortIndex port) {
    return !kinds_.is_confirmed(port) || has_failed(port) || subnet_.virtual_ports().contains(port);
  });
  co_await context_.across_devices(due, read_due_host);
  judge_standings();
  subnet_.index_virtual_ports();
  co_return std::exchange(has_news_, false);
}

std::vector<PortIndex> VirtualPortReader::find_due_hosts(const std::vector<PortIndex>& capable) {
  const bool polls = std::exchange(is_poll_due_, false);
  const std::set<Guid> dirty = std::exchange(dirty_.virtual_hosts, {});
  std::map<Guid, Host> before = std::exchange(hosts_, {});
  polls_ += polls ? 1 : 0;
  std::vector<PortIndex> due;
  for (const PortIndex port : capable) {
    const Guid guid = subnet_[port].guid;
    Host& host = hosts_[guid] = std::move(before[guid]);
    const std::uint32_t incarnation = subnet_.node_of(port).incarnation;
    if (std::exchange(host.incarnation, incarnation) != incarnation) host = {incarnation};
    const bool is_audited = polls && (port.value + polls_) % kPollsPerAudit == 0;
    host.is_stale |= dirty.contains(guid) || is_audited || (polls && !host.complaint.empty());
    if (host.is_stale || polls) due.push_back(port);
  }
  has_news_ |= std::erase_if(subnet_.virtual_ports(), [this](const auto& entry) {
                 return !hosts_.contains(subnet_[entry.first].guid);
               }) != 0;
  return due;
}

Task<> VirtualPortReader::read_host(PortIndex port) {
  Host& host = hosts_.at(subnet_[port].guid);
  const bool is_stale = std::exchange(host.is_stale, false);
  has_news_ |= !std::exchange(host.complaint, {}).empty();
  if (!kinds_.objection(port).empty()) co_return;
  const auto info = co_await context_.smps.get<VirtualizationInfo>(subnet_.target(port));
  if (info.outcome == vendor::SmpOutcome::kRefused) kinds_.refute(port, info.complaint());
  if (!info) co_return fail(port, info.complaint());

  std::uint16_t top = top_index_of(info.data);
  const bool was_confirmed = kinds_.is_confirmed(port);
  const DeviceKinds::Verdict verdict = co_await kinds_.try_modifiers(port, top);
  has_news_ |= verdict == DeviceKinds::Verdict::kRefuted;
  if (verdict != DeviceKinds::Verdict::kConfirmed) co_return;

  const bool is_settled =
      info.data[VirtualizationInfo::kEnabled] && !info.data[VirtualizationInfo::kStateChanged];
  if (was_confirmed && is_settled && !is_stale && subnet_.virtual_ports().contains(port)) co_return;
  // As with a switch, the record of changes is cleared first, so that a later change shows.
  if (!is_settled && !context_.dispatcher.is_read_only()) {
    const auto cleared = co_await acknowledge(port, info.data);
    if (!cleared) co_return fail(port, cleared.complaint());
    top = top_index_of(cleared.data);
  }
  std::optional<std::vector<VirtualPort>> found = co_await read_all(port, top);
  if (found) record(port, std::move(*found));
}

// No source says whether a one or a zero clears the record, so it is the one that works.
Task<vendor::SmpReply<VirtualizationInfo>> VirtualPortReader::acknowledge(PortIndex port,
                                                                          VirtualizationInfo info) {
  info.set(VirtualizationInfo::kEnabled, true).set(VirtualizationInfo::kReregisterAll, false);
  auto reply = co_await context_.smps.set(subnet_.target(port), 0, info);
  if (reply && reply.data[VirtualizationInfo::kStateChanged]) {
    info.set(VirtualizationInfo::kStateChanged, !info[VirtualizationInfo::kStateChanged]);
    reply = co_await context_.smps.set(subnet_.target(port), 0, info);
  }
  co_return reply;
}

Task<std::optional<std::vector<VirtualPort>>> VirtualPortReader::read_all(PortIndex port,
                                                                          std::uint16_t top_index) {
  using wire::VPortStates;
  std::vector<VirtualPort> found;
  vendor::SmpReply<VPortStates> states;
  for (std::uint16_t index = 0; index <= top_index; ++index) {
    const auto block = static_cast<std::uint32_t>(index / VPortStates::kEntries);
    if (index % VPortStates::kEntries == 0)
      states = co_await context_.smps.get<VPortStates>(subnet_.target(port), block);
    if (!states) fail(port, states.complaint());
    if (has_failed(port)) co_return std::nullopt;
    if (states.data.at(index % VPortStates::kEntries) <= wire::PortState::kDown) continue;
    std::optional<VirtualPort> one = co_await read_one(port, index);
    if (has_failed(port)) co_return std::nullopt;
    if (one) found.push_back(std::move(*one));
  }
  co_return found;
}

Task<std::optional<VirtualPort>> VirtualPortReader::read_one(PortIndex port, std::uint16_t index) {
  const vendor::SmpTarget target = subnet_.target(port);
  const std::uint32_t modifier = wire::virtual_port_modifier(index);
  const auto has_failed_at = [&](const vendor::SmpVerdict& verdict) {
    if (!verdict) fail(port, verdict.complaint());
    return !verdict;
  };
  const auto info = co_await context_.smps.get<VPortInfo>(target, modifier);
  if (has_failed_at(info)) co_return std::nullopt;
  VirtualPort one{index, info.data};
  if (one.state() <= wire::PortState::kDown || one.guid() == Guid()) co_return std::nullopt;
  const auto node = co_await context_.smps.get<wire::VNodeInfo>(target, modifier);
  if (has_failed_at(node)) co_return std::nullopt;
  const auto description = co_await context_.smps.get<wire::VNodeDescription>(target, modifier);
  if (description) one.description = wire::NodeDescription::from(description.data.bytes);

  one.pkey_capacity = std::min<std::size_t>(node.data[wire::VNodeInfo::kPartitionCap], kMostVirtualPKeys);
  const std::optional<PKeyTable> held = co_await read_pkeys(port, one);
  if (!held) co_return std::nullopt;
  // Where no file gives the partitions, one corrupt reply must not pass for a policy.
  if (!context_.config.partitions.list && !is_open_table(*held)) {
    const std::optional<PKeyTable> again = co_await read_pkeys(port, one);
    if (again && again != held) fail(port, "shows other P_Keys at each reading");
    if (again != held) co_return std::nullopt;
  }
  one.held = *held;
  co_return one;
}

Task<std::optional<PKeyTable>> VirtualPortReader::read_pkeys(PortIndex host, const VirtualPort& port) {
  PKeyTable held;
  for (std::size_t block = 0; block < VPortPKeyBlock::blocks_for(port.pkey_capacity); ++block) {
    const auto keys = co_await context_.smps.get<VPortPKeyBlock>(
        subnet_.target(host), wire::virtual_port_modifier(port.index, block));
    if (!keys) {
      fail(host, keys.complaint());
      co_return std::nullopt;
    }
    for (std::size_t at = 0; at < VPortPKeyBlock::kEntries && held.size() < port.pkey_capacity; ++at)
      held.push_back(partition_of(keys.data.at(at)) == PKey() ? PKey() : keys.data.at(at));
  }
  while (!held.empty() && held.back() == PKey()) held.pop_back();
  co_return held;
}

void VirtualPortReader::record(PortIndex port, std::vector<VirtualPort> found) {
  std::vector<VirtualPort>& known = subnet_.virtual_ports()[port];
  if (std::ranges::equal(known, found, reads_alike)) return;
  has_news_ = true;
  for (VirtualPort& one : found) {
    const auto old = std::ranges::find(known, one.guid(), &VirtualPort::guid);
    if (old == known.end()) continue;
    one.lid = old->lid;
    if (old->index == one.index && old->held == one.held) one.pkeys = old->pkeys;
  }
  known = std::move(found);
}

// A host chooses the GUIDs of its virtual ports. It gets no other port's keys that way: a physical port, even
// an absent one, comes first, and then the virtual port that has been served already.
void VirtualPortReader::judge_standings() {
  std::vector<std::pair<PortIndex, VirtualPort*>> all;
  for (auto& [physical, ports] : subnet_.virtual_ports()) {
    for (VirtualPort& port : ports) all.emplace_back(physical, &port);
  }
  std::ranges::stable_sort(all, std::greater(), [](const auto& entry) {
    const VirtualPort& port = *entry.second;
    return std::pair(port.pkeys && port.standing != Standing::kImpostor, port.state());
  });
  std::set<Guid> taken;
  for (const auto& [physical, port] : all) {
    const bool is_own = port->guid() == subnet_[physical].guid;
    const bool is_physical = subnet_.find_endport(port->guid()) || known_ports_.contains(port->guid());
    const bool is_false = (is_physical && !is_own) || !taken.insert(port->guid()).second;
    const Standing standing = is_false ? Standing::kImpostor
                              : is_own ? Standing::kHostItself
                                       : Standing::kGuest;
    has_news_ |= std::exchange(port->standing, standing) != standing;
  }
}

void VirtualPortReader::distrust_everything() {
  kinds_.forget_doubts();
  for (auto& [guid, host] : hosts_) host.is_stale = true;
}

void VirtualPortReader::fail(PortIndex host, std::string complaint) {
  hosts_.at(subnet_[host].guid).complaint = std::move(complaint);
  has_news_ = true;
}

bool VirtualPortReader::has_failed(PortIndex host) const {
  return !hosts_.at(subnet_[host].guid).complaint.empty();
}

void VirtualPortReader::note_problems() {
  std::map<std::string, std::vector<std::string>> ports_by_cause;
  for (const auto& [guid, host] : hosts_) {
    const auto port = subnet_.find_endport(guid);
    if (!port) continue;
    if (const std::string& objection = kinds_.objection(*port); !objection.empty()) {
      ports_by_cause["that kind of adapter " + objection + ", so ibsmd does not write to it"].push_back(
          subnet_.name(*port));
    } else if (!host.complaint.empty()) {
      ports_by_cause["the adapter " + host.complaint + "; check that host"].push_back(subnet_.name(*port));
    }
  }
  for (const auto& [physical, ports] : subnet_.virtual_ports()) {
    for (const VirtualPort& port : ports) {
      if (port.standing == Standing::kImpostor) {
        ports_by_cause[fmt::format("one has the GUID {} of another port; give it its own", port.guid())]
            .push_back(subnet_.name(physical));
      } else if (port.needs_lid() && port.lid == Lid()) {
        ports_by_cause["no LID is free for one"].push_back(subnet_.name(physical));
      }
    }
  }
  std::size_t count = 0;
  for (const auto& [cause, names] : ports_by_cause) {
    if (++count <= kMostVirtualProblems)
      context_.problems.note(fmt::format("virtual ports (experimental) of {} are not served: {}",
                                         text::first_few(names), cause));
  }
  has_news_ = false;
}

}  // namespace ibsmd::sm
