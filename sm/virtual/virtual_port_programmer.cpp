#include "sm/virtual/virtual_port_programmer.hpp"

#include "sm/policy/pkey_placement.hpp"

namespace ibsmd::sm {

using vendor::Task;
using wire::VPortInfo;
using wire::VPortPKeyBlock;

Task<> VirtualPortProgrammer::for_each_port(Step step) {
  std::vector<PortIndex> hosts;
  for (const auto& [physical, ports] : subnet_.virtual_ports()) hosts.push_back(physical);
  const auto serve_host = [&](PortIndex host) { return for_ports_of(host, step); };
  if (!hosts.empty()) co_await context_.across_devices(std::move(hosts), serve_host);
}

Task<> VirtualPortProgrammer::for_ports_of(PortIndex host, const Step& step) {
  for (VirtualPort& port : subnet_.virtual_ports().at(host)) co_await step(host, port);
}

// A guest is known by its GUID alone. Its description is often its host's, whose keys it must not inherit.
const Grant& VirtualPortProgrammer::grant_for(PortIndex host, const VirtualPort& port,
                                              PartitionPolicy& policy) const {
  if (port.standing == VirtualPort::Standing::kHostItself)
    return policy.grant_for(PortTraits::of(subnet_, host));
  if (port.standing == VirtualPort::Standing::kImpostor) return policy.grant_for({.type = wire::NodeType()});
  return policy.grant_for({.guid = port.guid()});
}

std::set<PKey> VirtualPortProgrammer::keys_behind(PortIndex host, PartitionPolicy& policy) const {
  std::set<PKey> keys;
  const auto found = subnet_.virtual_ports().find(host);
  if (found == subnet_.virtual_ports().end()) return keys;
  for (const VirtualPort& port : found->second) {
    const Grant& grant = grant_for(host, port, policy);
    keys.insert(grant.keys.begin(), grant.keys.end());
  }
  return keys;
}

Task<> VirtualPortProgrammer::take_away(PartitionPolicy& policy, std::set<PKey>& unsafe) {
  keyed_.clear();
  return for_each_port([this, &policy, &unsafe](PortIndex host, VirtualPort& port) {
    return take_from(host, port, grant_for(host, port, policy), unsafe);
  });
}

Task<> VirtualPortProgrammer::hand_out(PartitionPolicy& policy, const std::set<PKey>& unsafe) {
  return for_each_port([this, &policy, &unsafe](PortIndex host, VirtualPort& port) {
    return hand_to(host, port, grant_for(host, port, policy), unsafe);
  });
}

Task<> VirtualPortProgrammer::take_from(PortIndex host, VirtualPort& port, const Grant& grant,
                                        std::set<PKey>& unsafe) {
  if (port.state() < wire::PortState::kArmed) co_return;
  Task<> writing = write_pkeys(host, port, cut_down(port.held, grant.keys));
  co_await writing;
  for (const PKey key : port.held) {
    if (key != PKey() && !allows(grant.keys, key) && !is_default_partition(key))
      unsafe.insert(partition_of(key));
  }
}

// Gets cannot show where a block's number stands in the modifier, so only the first block is ever written.
Task<> VirtualPortProgrammer::hand_to(PortIndex host, VirtualPort& port, const Grant& grant,
                                      const std::set<PKey>& unsafe) {
  const std::size_t room = std::min(port.pkey_capacity, VPortPKeyBlock::kEntries);
  const PKeyPlacement wanted =
      place_pkeys(port.held, grant.keys, room, grant.demands_index0 ? Index0::kAlways : Index0::kIfFree);
  if (!wanted.left_out.empty()) {
    context_.problems.note(
        fmt::format("virtual port {} (experimental) is given at most {} P_Keys; put it in fewer partitions",
                    port.guid(), room));
  }
  Task<> writing = write_pkeys(host, port, without_gains(port.held, wanted.table, unsafe));
  co_await writing;
  PKeyTable allowed = cut_down(port.held, grant.keys);
  if (allowed == port.held && may_write(host)) keyed_.insert(&port);
  if (!port.pkeys || *port.pkeys != allowed)
    port.pkeys = std::make_shared<const PKeyTable>(std::move(allowed));
}

Task<> VirtualPortProgrammer::write_pkeys(PortIndex host, VirtualPort& port, PKeyTable table) {
  while (!table.empty() && table.back() == PKey()) table.pop_back();
  if (table == port.held || !may_write(host)) co_return;
  if (port.held.size() > VPortPKeyBlock::kEntries)
    co_return reader_.fail(host,
                           "has P_Keys beyond the first 32 of a virtual port, which only a restart clears");
  VPortPKeyBlock block;
  for (std::size_t at = 0; at < table.size(); ++at) block.put(at, table[at]);
  const auto reply =
      co_await context_.smps.set(subnet_.target(host), wire::virtual_port_modifier(port.index), block);
  bool is_kept = static_cast<bool>(reply);
  for (std::size_t at = 0; at < std::min(port.pkey_capacity, VPortPKeyBlock::kEntries); ++at)
    is_kept &= reply.data.at(at) == block.at(at) ||
               (block.at(at) == PKey() && partition_of(reply.data.at(at)) == PKey());
  if (is_kept) {
    port.held = std::move(table);
  } else {
    // It may hold either table.
    std::ranges::copy_if(table, std::back_inserter(port.held),
                         [&](PKey key) { return std::ranges::count(port.held, key) == 0; });
    reader_.fail(host, reply ? "does not keep the P_Keys of a virtual port" : reply.complaint());
  }
}

std::set<Guid> VirtualPortProgrammer::unfinished() const {
  std::set<Guid> guids;
  for (const auto& [host, ports] : subnet_.virtual_ports()) {
    for (const VirtualPort& port : ports) {
      if (!keyed_.contains(&port) && port.standing != VirtualPort::Standing::kImpostor)
        guids.insert(port.guid());
    }
  }
  return guids;
}

Task<> VirtualPortProgrammer::give_lids() {
  return for_each_port([this](PortIndex host, VirtualPort& port) { return give_lid(host, port); });
}

Task<> VirtualPortProgrammer::give_lid(PortIndex host, VirtualPort& port) {
  if (port.lid == Lid() || port.info[VPortInfo::kLid] == port.lid || !may_write(host)) co_return;
  VPortInfo wanted = port.info;
  wanted.set(VPortInfo::kLid, port.lid)
      .set(VPortInfo::kState, wire::PortState::kNoChange)
      .set(VPortInfo::kReregister, false);
  const vendor::SmpVerdict verdict = co_await write_info(host, port, wanted);
  if (!verdict || port.info[VPortInfo::kLid] != port.lid)
    reader_.fail(host, verdict ? "does not keep the LID of a virtual port" : verdict.complaint());
}

Task<> VirtualPortProgrammer::activate() {
  std::erase_if(announced_, [this](Guid port) { return !subnet_.find_carrier(port); });
  return for_each_port([this](PortIndex host, VirtualPort& port) { return activate_one(host, port); });
}

Task<> VirtualPortProgrammer::activate_one(PortIndex host, VirtualPort& port) {
  using enum wire::PortState;
  const bool is_ready = keyed_.contains(&port) && port.standing != VirtualPort::Standing::kImpostor &&
                        (!port.needs_lid() || port.lid != Lid()) && subnet_[host].state() == kActive;
  const bool is_running = port.state() == kActive;
  if (!is_ready || !may_write(host) || (is_running && announced_.contains(port.guid()))) co_return;
  VPortInfo wanted = port.info;
  wanted.set(VPortInfo::kState, is_running ? kNoChange : kActive).set(VPortInfo::kReregister, is_running);
  vendor::SmpVerdict verdict = co_await write_info(host, port, wanted);
  // No source says whether it must be armed first.
  if (verdict.outcome == vendor::SmpOutcome::kRefused && port.state() == kInit) {
    verdict = co_await write_info(host, port, VPortInfo(wanted).set(VPortInfo::kState, kArmed));
    if (verdict) verdict = co_await write_info(host, port, wanted);
  }
  if (verdict && port.state() == kActive) {
    announced_.insert(port.guid());
  } else {
    reader_.fail(host, verdict ? "does not activate a virtual port" : verdict.complaint());
  }
}

Task<vendor::SmpVerdict> VirtualPortProgrammer::write_info(PortIndex host, VirtualPort& port,
                                                           VPortInfo wanted) {
  auto reply =
      co_await context_.smps.set(subnet_.target(host), wire::virtual_port_modifier(port.index), wanted);
  // The host may have given it another GUID meanwhile, whose keys are others.
  if (reply && reply.data[VPortInfo::kPortGuid] != port.guid())
    reply.outcome = vendor::SmpOutcome::kImpossible;
  if (reply) port.info = reply.data;
  co_return reply;
}

}  // namespace ibsmd::sm
