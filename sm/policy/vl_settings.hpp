#pragma once

// What the QoS settings mean for one port's SL-to-VL and arbitration tables.

#include "config/config.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// All that a port's tables depend on. A fabric has only a few of these.
struct VlProfile {
  enum class Kind : std::uint8_t { kAdapter, kRouter, kSwitchPort0, kSwitchPort };

  Kind kind = Kind::kAdapter;
  std::uint8_t operational_vls = 1;
  std::uint8_t low_entries = 0;  // both are zero if the port does not arbitrate
  std::uint8_t high_entries = 0;
  bool is_trunk = false;
  bool has_two_levels = false;  // as torus-2QoS has them, in place of any SL-to-VL table

  friend auto operator<=>(const VlProfile&, const VlProfile&) = default;
};

struct VlSettings {
  wire::SlToVl sl_to_vl;
  // Blocks 1 to 4, where the port has them.
  std::array<std::optional<wire::VlArbitrationBlock>, 4> arbitration;

  friend bool operator==(const VlSettings&, const VlSettings&) = default;
};

VlProfile vl_profile(const Subnet& subnet, PortIndex port);
std::uint8_t high_limit(const config::Qos& qos, VlProfile::Kind kind);

// The configured tables, folded into the port's operational VLs. If the routes use more than one VL,
// SL n travels on VL n for each of theirs, and none of those VLs is left without weight.
VlSettings vl_settings(const config::Qos& qos, const VlProfile& profile, unsigned routed_vls);

// The settings that cannot be obeyed with routes on this many VLs, since they could bring deadlock.
std::vector<std::string_view> settings_against_routes(const config::Config& config, unsigned routed_vls);

}  // namespace ibsmd::sm
