#include "sm/health/link_training.hpp"

#include <bit>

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

bool is_narrow(const Subnet& subnet, PortIndex port) {
  const unsigned active = subnet[port].info[PortInfo::kWidthActive];
  if (active != kWidth1x && active != kWidth2x) return false;
  return (active == kWidth1x ? 1 : 2) < expected_width(subnet, port);
}

const PortInfo& capabilities_at(const Subnet& subnet, PortIndex port) {
  return subnet[subnet.endport_of(port)].info;
}

unsigned allowed_speeds(const Subnet& subnet, PortIndex port) {
  const PortInfo& info = subnet[port].info;
  const unsigned basic = info[PortInfo::kSpeedSupported] & info[PortInfo::kSpeedEnabled] & 0x7;
  if (!capabilities_at(subnet, port).has(wire::Capability::kExtendedSpeeds)) return basic;
  // 30 is no mask, but the code that disables them all.
  const unsigned enabled =
      info[PortInfo::kExtendedSpeedEnabled] == 30 ? 0 : info[PortInfo::kExtendedSpeedEnabled];
  return basic | (info[PortInfo::kExtendedSpeedSupported] & enabled) << kExtendedSpeedShift;
}

unsigned expected_speed(const Subnet& subnet, PortIndex port) {
  return std::bit_floor(allowed_speeds(subnet, port) & allowed_speeds(subnet, subnet[port].peer));
}

bool is_slow(const Subnet& subnet, PortIndex port) {
  const PortInfo& info = subnet[port].info;
  const PortInfo& capabilities = capabilities_at(subnet, port);
  if (capabilities.has(wire::Capability2::kExtendedSpeeds2) && info[PortInfo::kExtendedSpeed2Active] != 0)
    return false;
  const unsigned extended =
      capabilities.has(wire::Capability::kExtendedSpeeds) ? info[PortInfo::kExtendedSpeedActive] : 0;
  const unsigned active = extended != 0 ? extended << kExtendedSpeedShift : info[PortInfo::kSpeedActive];
  return active != 0 && active < expected_speed(subnet, port);
}

}  // namespace

std::optional<LinkProblem::Kind> find_shortfall(const Subnet& subnet, PortIndex port) {
  if (!subnet[port].linked() || !subnet[port].known || !subnet[subnet[port].peer].known) return std::nullopt;
  if (is_narrow(subnet, port)) return LinkProblem::Kind::kNarrow;
  return is_slow(subnet, port) ? std::optional(LinkProblem::Kind::kSlow) : std::nullopt;
}

LinkProblem describe_shortfall(const Subnet& subnet, PortIndex port, LinkProblem::Kind kind) {
  const auto end_at = [&](PortIndex at) { return LinkProblem::End{subnet.place(at), subnet.name(at)}; };
  const bool lacks_lanes = kind == LinkProblem::Kind::kNarrow;
  const std::string expected =
      lacks_lanes ? fmt::format("{}x", expected_width(subnet, port))
                  : std::string(wire::name_of(wire::speed_of_mask(expected_speed(subnet, port))));
  return {kind, end_at(port), end_at(subnet[port].peer),
          fmt::format("runs at {}, though both ends can do {}",
                      wire::active_link_text(subnet[port].info, capabilities_at(subnet, port)), expected),
          lacks_lanes ? "reseat both ends; if it stays narrow, replace the cable"
                      : fmt::format("check that the cable is rated for {}, then reseat both ends", expected)};
}

}  // namespace ibsmd::sm
