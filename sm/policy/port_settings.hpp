#pragma once

#include "config/config.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// How LinkSpeedExtEnabled is cleared, since writing 0 changes nothing.
inline constexpr std::uint8_t kNoExtendedSpeeds = 30;

// An edge port that is able, and configured, to hold its host to its P_Keys.
bool can_guard(const Subnet& subnet, PortIndex port, config::Enforcement enforcement);
// Sets a switch port's enforcement bits. Those of a guard whose table is not known stay as they are.
void set_enforcement(const Subnet& subnet, PortIndex port, config::Enforcement enforcement,
                     wire::PortInfo& info);
// The VLs that both ends of a port's link can run.
wire::Vls agreed_vls(const Subnet& subnet, PortIndex port, const config::Config& config);

// The port's PortInfo as it should read back: what it said last, with our settings in place.
wire::PortInfo wanted_port_info(const Subnet& subnet, PortIndex port, const config::Config& config);
// The payload of the Set that leads from `current` to `wanted`.
wire::PortInfo port_info_set(const wire::PortInfo& current, const wire::PortInfo& wanted);

}  // namespace ibsmd::sm
