#include "sm/subnet/agent_address.hpp"

namespace ibsmd::sm {
namespace {

// Every port is in the default partition, if only as a limited member.
std::uint16_t default_pkey_index(const Port& port) {
  if (!port.pkeys) return 0;
  const auto found = std::ranges::find(*port.pkeys, kDefaultPKey);
  return found == port.pkeys->end() ? 0 : static_cast<std::uint16_t>(found - port.pkeys->begin());
}

}  // namespace

std::optional<vendor::Address> agent_address(const View& view, PortIndex endport,
                                             const config::Config& config) {
  const Subnet& subnet = view.subnet();
  if (view.find_endport(subnet[endport].lid) != endport) return std::nullopt;
  return vendor::Address{.lid = subnet[endport].lid,
                         .qp = wire::kGeneralQp,
                         .sl = view.required_sl(subnet.local_port(), endport).value_or(config.subnet.sm_sl),
                         .pkey_index = default_pkey_index(subnet[subnet.local_port()])};
}

}  // namespace ibsmd::sm
