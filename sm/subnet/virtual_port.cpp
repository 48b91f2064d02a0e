// What a subnet does with its virtual ports.

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {
namespace {

// Its own, or that of the port that it names, or else the physical port's. Zero until it has taken its own.
Lid address_of(const VirtualPort& port, const std::vector<VirtualPort>& siblings, Lid physical) {
  const auto named = std::ranges::find(siblings, port.info[wire::VPortInfo::kLidOwner], &VirtualPort::index);
  const VirtualPort& owner = port.needs_lid() || named == siblings.end() ? port : *named;
  if (!owner.needs_lid()) return physical;
  return owner.info[wire::VPortInfo::kLid] == owner.lid ? owner.lid : Lid();
}

}  // namespace

void Subnet::index_virtual_ports() {
  carrier_by_guid_.clear();
  for (const auto& [physical, ports] : virtual_ports_) {
    for (const VirtualPort& port : ports) {
      if (port.standing == VirtualPort::Standing::kGuest) carrier_by_guid_[port.guid()] = physical;
    }
  }
}

std::optional<PortIndex> Subnet::find_carrier(Guid port_guid) const {
  if (const auto port = find_endport(port_guid)) return physical_of(*port);
  const auto found = carrier_by_guid_.find(port_guid);
  if (found == carrier_by_guid_.end() || !virtual_ports_.contains(found->second)) return std::nullopt;
  return found->second;
}

std::vector<PortIndex> Subnet::add_virtual_endports() {
  using wire::PortInfo;
  std::vector<PortIndex> added;
  for (const auto& [physical, ports] : virtual_ports_) {
    const Port host = (*this)[physical];
    for (const VirtualPort& port : ports) {
      const Lid lid = address_of(port, ports, host.lid);
      if (port.standing != VirtualPort::Standing::kGuest || lid == Lid() || find_endport(port.guid()))
        continue;
      Port endport = host;
      endport.peer = kNoPort;
      endport.lid = lid;
      endport.pkeys = port.pkeys;
      endport.info.set(PortInfo::kLid, lid)
          .set(PortInfo::kLmc, 0)
          .set(PortInfo::kState, std::min(port.state(), host.state()));
      added.emplace_back(static_cast<std::uint32_t>(ports_.size()));
      ports_.push_back(std::move(endport));
      add_endport(added.back(), port.guid());
    }
  }
  return added;
}

}  // namespace ibsmd::sm
