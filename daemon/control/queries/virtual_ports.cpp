#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

json::object describe_virtual_port(const sm::Subnet& subnet, sm::PortIndex host,
                                   const sm::VirtualPort& port) {
  constexpr std::array<std::string_view, 3> kStandings{"guest", "host", "duplicate"};
  const bool is_duplicate = port.standing == sm::VirtualPort::Standing::kImpostor;
  const auto endport = is_duplicate ? std::nullopt : subnet.find_endport(port.guid());
  json::array pkeys;
  for (const PKey key : port.held) {
    if (key != PKey()) pkeys.emplace_back(text_of(key));
  }
  return {{"host", describe_end(subnet, host)},
          {"index", port.index},
          {"port_guid", text_of(port.guid())},
          {"kind", kStandings.at(static_cast<std::size_t>(port.standing))},
          {"state", name_of(port.state())},
          {"lid", endport ? json::value(subnet[*endport].lid.value) : json::value()},
          {"pkeys", std::move(pkeys)},
          {"description", port.description.printable()}};
}

}  // namespace

Running command::VirtualPorts::run(Controller& controller) const {
  const bool is_on = controller.daemon().config().subnet.virtual_ports == config::VirtualPorts::kExperimental;
  return controller.beside_reactor(
      [is_on, view = controller.daemon().manager().view(), asked = node](const std::stop_token&) {
        const sm::Subnet& subnet = view->subnet();
        json::array listed;
        for (const sm::PortIndex host : select_endports(*view, asked)) {
          const auto found = subnet.virtual_ports().find(host);
          if (found == subnet.virtual_ports().end()) continue;
          for (const sm::VirtualPort& port : found->second)
            listed.push_back(describe_virtual_port(subnet, host, port));
        }
        return success({{"enabled", is_on}, {"virtual_ports", std::move(listed)}});
      });
}

}  // namespace ibsmd::control
