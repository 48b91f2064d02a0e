// What goes into the dumps that OpenSM writes. ibsmctl makes the files.

#include <boost/algorithm/hex.hpp>

#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

using MulticastTables = std::map<Guid, sm::MftEntries>;

std::string lst_end(const sm::Subnet& subnet, sm::PortIndex port, bool is_far) {
  using wire::NodeInfo;
  const sm::Node& node = subnet.node_of(port);
  const sm::PortIndex endport = subnet.endport_of(port);
  std::string description = subnet.name(subnet[port].node);
  // Readers find the fields by their braces.
  std::ranges::replace_if(description, [](char letter) { return letter == '{' || letter == '}'; }, '_');
  return fmt::format(
      "{{ {}{} Ports:{:02X} SystemGUID:{:016x} NodeGUID:{:016x} PortGUID:{:016x} VenID:{:0{}X} "
      "DevID:{:04X} Rev:{:08X} {{{}}} LID:{:04X} PN:{:02X} }}",
      node.is_switch()   ? "SW"
      : node.is_router() ? "Rt"
                         : "CA",
      endport == subnet.local_port() ? "-SM" : "", node.port_count(), node.info[NodeInfo::kSystemGuid].value,
      node.guid().value, subnet[endport].guid.value, node.info[NodeInfo::kVendorId], is_far ? 8 : 6,
      node.info[NodeInfo::kDeviceId], node.info[NodeInfo::kRevision], description, subnet[endport].lid.value,
      subnet[port].number);
}

std::string subnet_lst(const sm::Subnet& subnet) {
  constexpr std::array kStates{"DWN", "DWN", "INI", "ARM", "ACT"};
  std::vector<sm::PortIndex> ports;
  for (sm::PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (subnet[port].linked()) ports.push_back(port);
  }
  std::ranges::sort(ports, {}, [&](sm::PortIndex port) { return subnet.place(port); });
  std::string lines;
  for (const sm::PortIndex port : ports) {
    const wire::PortInfo& info = subnet[port].info;
    const auto speed = wire::active_speed(info, subnet[subnet.endport_of(port)].info);
    lines += fmt::format(
        "{} {} PHY={}x LOG={} SPD={}\n", lst_end(subnet, port, false),
        lst_end(subnet, subnet[port].peer, true), wire::active_width(info),
        kStates.at(static_cast<std::size_t>(std::min(subnet[port].state(), wire::PortState::kActive))),
        speed ? fmt::format("{:g}", in_gbps(Rate(wire::facts_of(*speed).lane_mbps))) : "??");
  }
  return lines;
}

std::string mcfdbs(const MulticastTables& tables) {
  std::string lines;
  for (const auto& [guid, entries] : tables) {
    if (!entries.empty()) lines += fmt::format("\nSwitch {:#018x}\nLID    : Out Port(s)\n", guid.value);
    for (const auto& [mlid, ports] : entries) {
      lines += fmt::format("0x{:04X} :", mlid.value);
      for (PortNumber port = 0; port < kNoRoute; ++port) {
        if (routing::contains(ports, port)) lines += fmt::format(" 0x{:03X} ", port);
      }
      lines += '\n';
    }
  }
  return lines;
}

// As text, a large fabric's tables take half a gigabyte.
json::object compact_table(const sm::View& view, routing::SwitchIndex at) {
  const routing::Graph& graph = *view.routes()->graph;
  routing::Table table = *view.routes()->tables[at];
  table.resize(graph.top_lid.value + 1U);
  for (std::size_t lid = 0; lid < table.size(); ++lid) {
    if (!view.find_endport(lid_at(lid))) table[lid] = kNoRoute;
  }
  std::string digits;
  boost::algorithm::hex(table, std::back_inserter(digits));
  json::array peers;
  for (const routing::Trunk& trunk : graph.switches[at].trunks) peers.push_back(trunk.peer);
  json::object result{{"guid", graph.switches[at].guid.value}, {"peers", std::move(peers)}};
  result["lft"] = digits;
  return result;
}

}  // namespace

Running command::ExportOpenSmDumps::run(Controller& controller) const {
  const std::shared_ptr<const sm::View> view = controller.daemon().manager().view();
  MulticastTables multicast;
  for (const routing::Switch& each : view->routes()->graph->switches) {
    multicast[each.guid] = controller.daemon().manager().multicast_table(each.guid);
    co_await vendor::Delay(controller.daemon().reactor());
  }
  const auto describe_all = [&](const std::stop_token&) {
    json::object result;
    result["subnet_lst"] = subnet_lst(view->subnet());
    result["mcfdbs"] = mcfdbs(multicast);
    json::array& switches = result["switches"].emplace_array();
    for (routing::SwitchIndex at = 0; at < view->routes()->tables.size(); ++at)
      switches.push_back(compact_table(*view, at));
    return success(std::move(result));
  };
  vendor::Task<Reply> describing = controller.beside_reactor(describe_all, Effort::kHeavy);
  co_return co_await describing;
}

}  // namespace ibsmd::control
