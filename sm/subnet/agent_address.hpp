#pragma once

#include "config/config.hpp"
#include "sm/subnet/view.hpp"
#include "vendor/port.hpp"

namespace ibsmd::sm {

// How a GMP reaches an endport's own agents. Nothing while the port does not hold its LID.
std::optional<vendor::Address> agent_address(const View& view, PortIndex endport,
                                             const config::Config& config);

}  // namespace ibsmd::sm
