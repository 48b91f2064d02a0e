#pragma once

#include "daemon/control/message.hpp"
#include "daemon/control/snapshot.hpp"

namespace ibsmd::control {

// What has left a port between the last two readings of its counters. Each is nothing until it is measured.
struct Flow {
  std::optional<double> gbps;
  std::optional<double> gbps_back;
  std::optional<double> utilisation;
  std::optional<double> wait_per_second;
  bool is_congested = false;
};

Flow flow_out_of(const Snapshot& now, sm::PortIndex port);
// With both ends of the port's cable.
json::object describe_flow(const Snapshot& now, sm::PortIndex port);

}  // namespace ibsmd::control
