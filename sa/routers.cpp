#include "sa/routers.hpp"

#include <boost/endian/conversion.hpp>

namespace ibsmd::sa {

std::optional<sm::PortIndex> find_router(const sm::View& view, std::span<const config::PrefixRoute> routes,
                                         std::uint64_t prefix) {
  const sm::Subnet& subnet = view.subnet();
  for (const config::PrefixRoute& route : routes) {
    if (route.prefix != 0 && route.prefix != prefix) continue;
    // OpenSM compares GUIDs from their last byte, and a site's traffic should stay with its router.
    const auto rank = [&](sm::PortIndex port) {
      return boost::endian::endian_reverse(subnet[port].guid.value);
    };
    if (route.router == Guid() && !view.router_ports().empty())
      return std::ranges::min(view.router_ports(), {}, rank);
    if (const auto port = view.find_endport(route.router); port && subnet.node_of(*port).is_router())
      return port;
  }
  return std::nullopt;
}

}  // namespace ibsmd::sa
