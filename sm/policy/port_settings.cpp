#include "sm/policy/port_settings.hpp"

#include "sm/policy/m_keys.hpp"
#include "sm/policy/vl_settings.hpp"

namespace ibsmd::sm {
namespace {

using wire::PortInfo;
using wire::SwitchInfo;

void set_address(const Subnet& subnet, PortIndex port, const config::Config& config, PortInfo& info) {
  info.set(PortInfo::kGidPrefix, config.subnet.prefix).set(PortInfo::kLid, subnet[port].lid);
  info.set(PortInfo::kLmc, subnet.node_of(port).is_switch() ? 0 : config.subnet.lmc);
  info.set(PortInfo::kMasterSmLid, subnet[subnet.local_port()].lid)
      .set(PortInfo::kMasterSmSl, config.subnet.sm_sl);
  info.set(PortInfo::kSubnetTimeout, config.subnet.subnet_timeout);
  info.set(PortInfo::kMKey, m_key_of(config.keys, subnet[port].guid));
  info.set(PortInfo::kMKeyProtection, config.keys.protection_in_force());
  info.set(PortInfo::kMKeyLeaseSeconds, static_cast<std::uint16_t>(config.keys.m_key_lease.count()));
}

bool is_running_link(const Subnet& subnet, PortIndex port) {
  return subnet[port].state() == wire::PortState::kActive &&
         subnet[subnet[port].peer].state() == wire::PortState::kActive;
}

// The most that both ends and the limit allow. But a running link keeps what its ends agree on, unless
// somebody has written the limit: a change would restart it.
template <class InUse, class Capability, class Value>
Value agreed(const Subnet& subnet, PortIndex port, InUse in_use, Capability capability, Value limit,
             const config::Config& config, std::string_view key) {
  const PortInfo& near = subnet[port].info;
  const PortInfo& far = subnet[subnet[port].peer].info;
  const Value possible = std::min(near[capability], far[capability]);
  const Value wanted = std::min(possible, limit);
  const bool keeps = near[in_use] != wanted && near[in_use] == far[in_use] && is_valid(near[in_use]) &&
                     near[in_use] <= possible && is_running_link(subnet, port) &&
                     !config.provenance.written.contains(key);
  return keeps ? near[in_use] : wanted;
}

void set_link(const Subnet& subnet, PortIndex port, const config::Config& config, PortInfo& info) {
  const config::Links& links = config.links;
  info.set(PortInfo::kNeighborMtu, agreed(subnet, port, PortInfo::kNeighborMtu, PortInfo::kMtuCap,
                                          links.max_mtu, config, "links.max_mtu"));
  info.set(PortInfo::kOperationalVls, agreed_vls(subnet, port, config));
  info.set(PortInfo::kLocalPhyErrors, links.phy_error_threshold)
      .set(PortInfo::kOverrunErrors, links.overrun_threshold);
  info.set(PortInfo::kLinkDownDefault, wire::PhysicalState::kPolling);
  const auto enable = [&](auto enabled, auto supported, std::uint8_t asked, std::string_view key) {
    const auto possible = static_cast<std::uint8_t>(info[supported] & asked);
    if (possible == info[enabled]) return;
    if (!is_running_link(subnet, port) || config.provenance.written.contains(key))
      info.set(enabled, possible);
  };
  // A port that supports none of what is asked for is left as it is: with nothing enabled it has no link.
  if ((info[PortInfo::kWidthSupported] & links.widths) != 0)
    enable(PortInfo::kWidthEnabled, PortInfo::kWidthSupported, links.widths, "links.widths");
  if ((info[PortInfo::kSpeedSupported] & links.speeds) != 0)
    enable(PortInfo::kSpeedEnabled, PortInfo::kSpeedSupported, links.speeds, "links.speeds");
  if (links.extended_speeds != 0 &&
      subnet[subnet.endport_of(port)].info.has(wire::Capability::kExtendedSpeeds)) {
    enable(PortInfo::kExtendedSpeedEnabled, PortInfo::kExtendedSpeedSupported,
           links.extended_speeds == kNoExtendedSpeeds ? 0 : links.extended_speeds, "links.extended_speeds");
  }
  if (subnet[subnet.endport_of(port)].info.has(wire::Capability2::kExtendedSpeeds2) &&
      (info[PortInfo::kExtendedSpeed2Supported] & links.extended_speeds2) != 0) {
    enable(PortInfo::kExtendedSpeed2Enabled, PortInfo::kExtendedSpeed2Supported, links.extended_speeds2,
           "links.extended_speeds2");
  }
}

bool wants_inbound(const SwitchInfo& abilities, config::Enforcement enforcement) {
  using enum config::Enforcement;
  return abilities[SwitchInfo::kCanEnforceInbound] && (enforcement == kInbound || enforcement == kBoth);
}

bool wants_outbound(const SwitchInfo& abilities, config::Enforcement enforcement) {
  using enum config::Enforcement;
  return abilities[SwitchInfo::kCanEnforceOutbound] && (enforcement == kOutbound || enforcement == kBoth);
}

void set_forwarding(const Subnet& subnet, PortIndex port, const config::Links& links, PortInfo& info) {
  const bool is_edge = subnet.is_edge_port(port);
  info.set(PortInfo::kHeadOfQueueLife,
           is_edge ? links.edge_head_of_queue_life : links.trunk_head_of_queue_life);
  info.set(PortInfo::kVlStallCount, is_edge ? links.edge_stall_count : links.trunk_stall_count);
}

}  // namespace

bool can_guard(const Subnet& subnet, PortIndex port, config::Enforcement enforcement) {
  const SwitchInfo& abilities = subnet.node_of(port).switch_info;
  return subnet.is_edge_port(port) && subnet.pkey_capacity(port) != 0 &&
         (wants_inbound(abilities, enforcement) || wants_outbound(abilities, enforcement));
}

void set_enforcement(const Subnet& subnet, PortIndex port, config::Enforcement enforcement, PortInfo& info) {
  const SwitchInfo& abilities = subnet.node_of(port).switch_info;
  const bool guards = can_guard(subnet, port, enforcement);
  if (guards && !subnet[port].pkeys) return;
  info.set(PortInfo::kEnforceInbound, guards && wants_inbound(abilities, enforcement));
  info.set(PortInfo::kEnforceOutbound, guards && wants_outbound(abilities, enforcement));
}

wire::Vls agreed_vls(const Subnet& subnet, PortIndex port, const config::Config& config) {
  return agreed(subnet, port, PortInfo::kOperationalVls, PortInfo::kVlCap, config.links.max_vls, config,
                "links.max_lanes");
}

PortInfo wanted_port_info(const Subnet& subnet, PortIndex port, const config::Config& config) {
  PortInfo info = subnet[port].info;
  if (subnet[port].is_endport()) set_address(subnet, port, config, info);
  if (subnet[port].linked()) {
    set_link(subnet, port, config, info);
    if (!subnet[port].is_endport()) {
      set_forwarding(subnet, port, config.links, info);
      set_enforcement(subnet, port, config.partitions.enforcement, info);
    }
  } else if (subnet[port].number == 0 && !subnet.is_base_port_zero(port) &&
             is_valid(info[PortInfo::kMtuCap])) {
    info.set(PortInfo::kNeighborMtu, info[PortInfo::kMtuCap]);
  }
  if (config.qos.enabled && !subnet.is_base_port_zero(port) && info[PortInfo::kVlCap] > wire::Vls::k1) {
    info.set(PortInfo::kVlHighLimit, high_limit(config.qos, vl_profile(subnet, port).kind));
  }
  return info;
}

PortInfo port_info_set(const PortInfo& current, const PortInfo& wanted) {
  PortInfo payload = wanted.unchanged();
  if (current[PortInfo::kLinkDownDefault] != wanted[PortInfo::kLinkDownDefault]) {
    payload.set(PortInfo::kLinkDownDefault, wanted[PortInfo::kLinkDownDefault]);
  }
  // Not every combination may be written as such, but each field has a code for "all supported".
  const auto enable = [&](auto enabled, auto supported, std::uint8_t all) {
    if (current[enabled] == wanted[enabled]) return;
    payload.set(enabled, wanted[enabled] == wanted[supported] ? all : wanted[enabled]);
  };
  enable(PortInfo::kWidthEnabled, PortInfo::kWidthSupported, 255);
  enable(PortInfo::kSpeedEnabled, PortInfo::kSpeedSupported, 15);
  enable(PortInfo::kExtendedSpeedEnabled, PortInfo::kExtendedSpeedSupported, 31);
  enable(PortInfo::kExtendedSpeed2Enabled, PortInfo::kExtendedSpeed2Supported, 7);
  if (current[PortInfo::kExtendedSpeedEnabled] != 0 && wanted[PortInfo::kExtendedSpeedEnabled] == 0) {
    payload.set(PortInfo::kExtendedSpeedEnabled, kNoExtendedSpeeds);
  }
  return payload;
}

}  // namespace ibsmd::sm
