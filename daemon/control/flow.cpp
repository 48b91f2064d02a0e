#include "daemon/control/flow.hpp"

#include <cmath>

#include "daemon/control/naming.hpp"

namespace ibsmd::control {
namespace {

double gbps_of(float bytes_per_second) { return std::round(bytes_per_second * 8e-6) / 1000; }

}  // namespace

Flow flow_out_of(const Snapshot& now, sm::PortIndex port) {
  const sm::PortTally* const tally = now.tally(port);
  if (tally == nullptr || !now.subnet()[port].linked()) return {};
  const sm::Rates& rates = tally->per_second();
  Flow flow{.is_congested = tally->is_congested()};
  if (rates.wait_ticks) flow.wait_per_second = std::round(*rates.wait_ticks);
  if (rates.transmitted_bytes) flow.gbps = gbps_of(*rates.transmitted_bytes);
  if (rates.received_bytes) flow.gbps_back = gbps_of(*rates.received_bytes);
  if (const Rate rate = now.subnet()[port].rate; flow.gbps && rate != Rate())
    flow.utilisation = std::min(1.0, std::round(*flow.gbps / in_gbps(rate) * 1000) / 1000);
  return flow;
}

json::object describe_flow(const Snapshot& now, sm::PortIndex port) {
  const sm::Subnet& subnet = now.subnet();
  const Flow flow = flow_out_of(now, port);
  const sm::PortTally* const tally = now.tally(port);
  return {{"from", describe_end(subnet, port)},
          {"to", describe_end(subnet, subnet[port].peer)},
          {"speed", subnet.speed_text(port)},
          {"transmit_gbps", or_null(flow.gbps)},
          {"utilisation", or_null(flow.utilisation)},
          {"wait_per_second", or_null(flow.wait_per_second)},
          {"congested", flow.is_congested},
          {"age_seconds", tally == nullptr
                              ? json::value()
                              : json::value(std::round(in_seconds(now.steady_time - *tally->read_at())))}};
}

}  // namespace ibsmd::control
