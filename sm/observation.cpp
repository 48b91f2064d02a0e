#include "sm/observation.hpp"

#include "sm/routing/topology.hpp"
#include "vendor/job.hpp"

namespace ibsmd::sm {
namespace {

using wire::PortInfo;

void note_ports(Context& context, const std::vector<PortIndex>& ports, std::string_view what) {
  if (ports.empty()) return;
  context.problems.note(fmt::format("{}{} {}", context.subnet.name(ports.front()),
                                    ports.size() == 1 ? "" : fmt::format(", like {} more,", ports.size() - 1),
                                    what));
}

// Of the length that routes have, and with nothing but ports of the switch.
routing::SharedTable in_force(routing::Table table, const Node& node, std::size_t length) {
  table.resize(std::min<std::size_t>(table.size(), node.switch_info[wire::SwitchInfo::kLinearTop].value + 1));
  table.resize(length, kNoRoute);
  std::ranges::replace_if(table, [&](PortNumber port) { return port > node.port_count(); }, kNoRoute);
  return std::make_shared<const routing::Table>(std::move(table));
}

using Cables = std::map<std::pair<Place, Place>, PortIndex>;

Cables cables_in(const Subnet& subnet) {
  Cables cables;
  for (PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (!subnet[port].linked()) continue;
    const std::pair ends(subnet.place(port), subnet.place(subnet[port].peer));
    if (ends.first < ends.second) cables[ends] = port;
  }
  return cables;
}

std::vector<Cable> cables_only_in(const Subnet& subnet, const Cables& its_own, const Cables& others) {
  std::vector<Cable> cables;
  for (const auto& [ends, port] : its_own) {
    if (!others.contains(ends))
      cables.push_back({ends.first, ends.second,
                        fmt::format("{} - {}", subnet.name(port), subnet.name(subnet[port].peer))});
  }
  return cables;
}

}  // namespace

void take_ports_as_found(Context& context) {
  Subnet& subnet = context.subnet;
  std::vector<bool> is_taken(kFirstMulticastLid.value);
  std::vector<PortIndex> without_lid;
  std::vector<PortIndex> clashing;
  for (const PortIndex port : subnet.endports()) {
    const Lid lid = subnet[port].info[PortInfo::kLid];
    if (!is_unicast(lid) || lid.value + subnet[port].lid_count() > is_taken.size()) {
      without_lid.push_back(port);
    } else if (is_taken[lid.value]) {
      clashing.push_back(port);
    } else {
      subnet[port].lid = lid;
      is_taken[lid.value] = true;
    }
  }
  std::vector<PortIndex> inactive;
  for (PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (subnet[port].linked() && port < subnet[port].peer && subnet[port].state() != wire::PortState::kActive)
      inactive.push_back(port);
  }
  note_ports(context, without_lid, "has no LID; read the master's log");
  note_ports(context, clashing,
             "has the LID of another port; have the master sweep, and look for a second master");
  note_ports(context, inactive, "has a link that is not Active; read the master's log");
}

vendor::Task<ObservedRoutes> judge_routes_as_found(Context& context, RoutableSubnet routable,
                                                   std::vector<routing::SharedTable> tables) {
  const Subnet& subnet = context.subnet;
  const Lid master = subnet[subnet.local_port()].info[PortInfo::kMasterSmLid];
  auto routes =
      std::make_shared<routing::Routes>(routing::Routes{routable.graph, std::move(tables), "another SM"});
  routing::Verdict verdict;
  // Nothing else touches this subnet meanwhile: an observer has no traps.
  const auto judge = [&](const std::stop_token& stop) {
    for (std::size_t at = 0; at < routes->tables.size(); ++at)
      routes->tables[at] =
          in_force(*routes->tables[at], subnet[routable.nodes[at]], table_length(*routable.graph));
    if (routable.nodes.empty()) return;
    const routing::Network network(*routable.graph);
    routes->topology = describe_topology(network, recognise_tree(network));
    verdict = verify(*routes, {.all_traffic = false, .manager = master}, stop);
  };
  vendor::Job job(context.reactor, judge);
  co_await job.finished();
  if (verdict.kind == routing::Verdict::Kind::kCreditLoop) {
    context.problems.note(
        fmt::format("the routes can deadlock, unless the master keeps them apart on several VLs: {}; check "
                    "its routing engine",
                    verdict.problem));
  } else if (!verdict.is_sound()) {
    context.problems.note(fmt::format("the routes are faulty: {}; have the master sweep", verdict.problem));
  }
  co_return ObservedRoutes{std::move(routes), std::move(verdict)};
}

CableChanges cables_changed(const Subnet& before, const Subnet& after) {
  const Cables old_cables = cables_in(before);
  const Cables new_cables = cables_in(after);
  CableChanges changes{cables_only_in(before, old_cables, new_cables),
                       cables_only_in(after, new_cables, old_cables)};
  for (Cable& cable : changes.lost) cable.is_only_out_of_sight = !has_gone_down(cable, after);
  return changes;
}

}  // namespace ibsmd::sm
