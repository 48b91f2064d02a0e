#include "sm/health/link_training.hpp"

#include <bit>
#include <set>

namespace ibsmd::sm {
namespace {

using wire::kExtendedSpeedShift;
using wire::PortInfo;

constexpr unsigned kWidth1x = 0x01;
constexpr unsigned kWidth4x = 0x02;
constexpr unsigned kWidth2x = 0x10;

// Ports that can do 8x or 12x mostly carry 4x cables, so no more than 4x is expected.
unsigned expected_width(const Subnet& subnet, PortIndex port) {
  const auto allowed = [](const PortInfo& info) {
    return info[PortInfo::kWidthSupported] & info[PortInfo::kWidthEnabled];
  };
  const unsigned common = allowed(subnet[port].info) & allowed(subnet[subnet[port].peer].info);
  if ((common & kWidth4x) != 0) return 4;
  return (common & kWidth2x) != 0 ? 2 : 1;
}

const PortInfo& capabilities_at(const Subnet& subnet, PortIndex port) {
  return subnet[subnet.endport_of(port)].info;
}

// HDR100 and NDR200 are 2x by design, whatever else their ports allow.
bool may_be_split(const Subnet& subnet, PortIndex port) {
  return subnet[port].linked() && subnet[port].info[PortInfo::kWidthActive] == kWidth2x &&
         wire::active_speed(subnet[port].info, capabilities_at(subnet, port)) >= LinkSpeed::kHdr;
}

// A splitter cable fills two neighbouring ports, and a switch that is set up for them has twice as many.
bool looks_split(const Subnet& subnet, PortIndex port) {
  constexpr std::size_t kMostUnsplitPorts = 65;
  const std::size_t count = subnet.node_of(port).port_count();
  const std::size_t twin = ((subnet[port].number - 1U) ^ 1U) + 1;
  return may_be_split(subnet, port) &&
         (count > kMostUnsplitPorts ||
          (twin <= count && may_be_split(subnet, subnet.port_at(subnet[port].node, twin))));
}

bool is_narrow(const Subnet& subnet, PortIndex port) {
  const unsigned active = subnet[port].info[PortInfo::kWidthActive];
  if ((active != kWidth1x && active != kWidth2x) || may_be_split(subnet, port)) return false;
  return (active == kWidth1x ? 1 : 2) < expected_width(subnet, port);
}

unsigned allowed_speeds(const Subnet& subnet, PortIndex port) {
  const PortInfo& info = subnet[port].info;
  const unsigned basic = info[PortInfo::kSpeedSupported] & info[PortInfo::kSpeedEnabled] & 0x7;
  if (!capabilities_at(subnet, port).has(wire::Capability::kExtendedSpeeds)) return basic;
  // 30 is no mask, but the code that disables them all.
  const unsigned enabled =
      info[PortInfo::kExtendedSpeedEnabled] == 30 ? 0 : info[PortInfo::kExtendedSpeedEnabled];
  const unsigned second =
      capabilities_at(subnet, port).has(wire::Capability2::kExtendedSpeeds2)
          ? info[PortInfo::kExtendedSpeed2Supported] & info[PortInfo::kExtendedSpeed2Enabled] & 1
          : 0;
  return basic | (info[PortInfo::kExtendedSpeedSupported] & enabled) << kExtendedSpeedShift |
         second << wire::kExtendedSpeed2Shift;
}

unsigned expected_speed(const Subnet& subnet, PortIndex port) {
  return std::bit_floor(allowed_speeds(subnet, port) & allowed_speeds(subnet, subnet[port].peer));
}

bool is_slow(const Subnet& subnet, PortIndex port) {
  const auto active = wire::active_speed(subnet[port].info, capabilities_at(subnet, port));
  return active && active < wire::speed_of_mask(expected_speed(subnet, port));
}

LinkProblem::End end_at(const Subnet& subnet, PortIndex port) {
  return {subnet.place(port), subnet.name(port)};
}

// By the kind of device at the far end, and within that by rate.
std::map<std::pair<bool, std::uint16_t>, std::vector<PortIndex>> like_links_of(const Subnet& subnet,
                                                                               NodeIndex node) {
  std::map<std::pair<bool, std::uint16_t>, std::vector<PortIndex>> groups;
  for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
    const PortIndex port = subnet.port_at(node, number);
    if (!subnet[port].linked() || subnet[port].rate == Rate()) continue;
    const Node& far = subnet.node_of(subnet[port].peer);
    groups[{far.is_switch(), far.info[wire::NodeInfo::kDeviceId]}].push_back(port);
  }
  for (auto& [kind, ports] : groups)
    std::ranges::stable_sort(ports, {}, [&](PortIndex port) { return subnet[port].rate; });
  return groups;
}

LinkProblem describe_odd_link(const Subnet& subnet, PortIndex port, PortIndex usual) {
  const bool is_narrower = wire::active_width(subnet[port].info) < wire::active_width(subnet[usual].info);
  return {is_narrower ? LinkProblem::Kind::kNarrow : LinkProblem::Kind::kSlow, end_at(subnet, port),
          end_at(subnet, subnet[port].peer),
          fmt::format("runs at {}, while most such links of that switch run at {}", subnet.speed_text(port),
                      subnet.speed_text(usual)),
          "check the cable's rating and reseat both ends; if it is meant, run `ibsmctl cabling accept`"};
}

}  // namespace

std::vector<LinkProblem> find_odd_links(const Subnet& subnet) {
  std::vector<LinkProblem> odd;
  std::set<PortIndex> far_ends;
  for (const NodeIndex node : subnet.switches()) {
    for (const auto& [kind, ports] : like_links_of(subnet, node)) {
      const PortIndex usual = ports[(ports.size() - 1) / 2];
      for (const PortIndex port : ports) {
        if (subnet[port].rate >= subnet[usual].rate) break;
        if (far_ends.contains(port) || looks_split(subnet, port) || find_shortfall(subnet, port)) continue;
        far_ends.insert(subnet[port].peer);
        odd.push_back(describe_odd_link(subnet, port, usual));
      }
    }
  }
  return odd;
}

std::optional<LinkProblem::Kind> find_shortfall(const Subnet& subnet, PortIndex port) {
  if (!subnet[port].linked() || !subnet[port].known || !subnet[subnet[port].peer].known) return std::nullopt;
  if (is_narrow(subnet, port)) return LinkProblem::Kind::kNarrow;
  return is_slow(subnet, port) ? std::optional(LinkProblem::Kind::kSlow) : std::nullopt;
}

LinkProblem describe_shortfall(const Subnet& subnet, PortIndex port, LinkProblem::Kind kind) {
  const bool lacks_lanes = kind == LinkProblem::Kind::kNarrow;
  const std::string expected =
      lacks_lanes ? fmt::format("{}x", expected_width(subnet, port))
                  : std::string(wire::name_of(wire::speed_of_mask(expected_speed(subnet, port))));
  return {kind, end_at(subnet, port), end_at(subnet, subnet[port].peer),
          fmt::format("runs at {}, though both ends can do {}", subnet.speed_text(port), expected),
          lacks_lanes ? "reseat both ends; if it stays narrow, replace the cable"
                      : fmt::format("check that the cable is rated for {}, then reseat both ends", expected)};
}

}  // namespace ibsmd::sm
