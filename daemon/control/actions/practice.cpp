// The simulate commands. They act on the simulated hardware, and the daemon finds out as it would of real
// faults.

#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"
#include "vendor/sim/fabric.hpp"

namespace ibsmd::control {
namespace {

using vendor::Task;

struct SimulatedPart {
  sim::Fabric* fabric = nullptr;
  std::vector<sim::PortRef> ports;  // each has a cable
};

// What has been pulled is in no view, so names are looked up in the simulator.
std::vector<std::size_t> find_simulated_nodes(const daemon::Daemon& daemon, std::string_view text) {
  const sim::Nodes& nodes = daemon.practice_fabric()->nodes();
  const auto number = parse_number(text);
  text::NameIndex names;
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const auto has_number = [&](const sim::NodePort& port) {
      return port.guid != Guid() && (port.guid.value == number || port.lid().value == number);
    };
    if (number.value_or(0) != 0 &&
        (nodes[id].guid.value == number || std::ranges::any_of(nodes[id].ports, has_number)))
      return {id};
    const std::string description = wire::NodeDescription::of(nodes[id].description).printable();
    const auto given = daemon.config().node_names.find(nodes[id].guid);
    names.add(id, given == daemon.config().node_names.end() ? description : printable(given->second),
              description, nodes[id].is_switch());
  }
  return names.find(text);
}

SimulatedPart find_simulated_part(Controller& controller, std::string_view target, bool needs_port) {
  SimulatedPart part{controller.daemon().practice_fabric()};
  if (part.fabric == nullptr) throw Refusal("this fabric is real; practise on `ibsmd --simulate FILE`");
  const auto [name, number] = split_port(target);
  const std::vector<std::size_t> ids = find_simulated_nodes(controller.daemon(), name);
  if (ids.empty()) throw Refusal("no node has the name, GUID or LID '{}'; see `ibsmctl nodes`", name);
  for (const std::size_t id : ids) {
    const sim::Node& node = part.fabric->nodes()[id];
    if (ids.size() > 1 && (number || node.is_switch() || text::server_name(node.description).empty()))
      throw Refusal("'{}' names {} nodes; give a GUID", name, ids.size());
    for (sim::PortRef end{static_cast<sim::NodeId>(id), 1}; end.port <= node.port_count(); ++end.port) {
      if (node.ports[end.port].peer && number.value_or(end.port) == end.port) part.ports.push_back(end);
    }
  }
  if (part.ports.empty()) throw Refusal("{} has no cable; see `ibsmctl links`", target);
  if (needs_port && part.ports.size() > 1) throw Refusal("give one port of {0}, as in '{0}[1]'", name);
  return part;
}

// Counters are judged by their growth, so the port is read before and after, and not left for its turn.
Task<Reply> change_counters(Controller& controller, SimulatedPart part, std::string target, std::string what,
                            std::function<void()> change) {
  // Long enough for a rate, even if the poller reads the port twice in between.
  constexpr std::chrono::milliseconds kSampleTime{650};
  const sim::PortRef port = part.ports.front();
  const sm::Place place{part.fabric->node(port.node).guid, port.port};
  if (const bool answers = co_await controller.daemon().health().read_now(place); !answers)
    co_return failure(target + " is down, and counts nothing");
  controller.announce("simulate", fmt::format("simulating {} at {}", what, target));
  change();
  co_await vendor::Delay(controller.daemon().reactor(), kSampleTime);
  co_await controller.daemon().health().read_now(place);
  json::object result;
  result["target"] = target;
  result["cables"] = 1;
  co_return success(std::move(result));
}

Task<Reply> at_once(Reply reply) { co_return reply; }

}  // namespace

Running command::SimulatePull::run(Controller& controller) const {
  const SimulatedPart part = find_simulated_part(controller, target, false);
  controller.announce("simulate", "simulating the loss of " + target);
  for (const sim::PortRef port : part.ports) part.fabric->unlink(port);
  return at_once(success({{"target", target}, {"cables", part.ports.size()}}));
}

Running command::SimulateRestore::run(Controller& controller) const {
  const SimulatedPart part = find_simulated_part(controller, target, false);
  controller.announce("simulate", "simulating the repair of " + target);
  for (const sim::PortRef port : part.ports) {
    for (const sim::PortRef end : {port, *part.fabric->port(port).peer}) part.fabric->set_load(end, {});
    part.fabric->relink(port);
  }
  return at_once(success({{"target", target}, {"cables", part.ports.size()}}));
}

Running command::SimulateErrors::run(Controller& controller) const {
  constexpr std::uint64_t kUsualErrors = 1000;
  constexpr std::uint64_t kMostErrors = 65535;
  const SimulatedPart part = find_simulated_part(controller, port, true);
  const std::uint64_t errors = count.value_or(kUsualErrors);
  if (errors > kMostErrors)
    throw Refusal("--count cannot be {}; the counter holds up to {}", errors, kMostErrors);
  return change_counters(controller, part, port, text::counted(errors, "error", "errors"), [part, errors] {
    part.fabric->add_to_counter(part.ports.front(), sim::Counter::kSymbolErrors, errors);
  });
}

Running command::SimulateTraffic::run(Controller& controller) const {
  constexpr std::uint64_t kFull = 100;
  constexpr double kTicksWhenFull = 5e7;
  const SimulatedPart part = find_simulated_part(controller, port, true);
  const sim::PortRef end = part.ports.front();
  const Rate rate = wire::active_rate(part.fabric->port(end).info,
                                      part.fabric->port(part.fabric->nodes().endport_of(end)).info);
  const std::uint64_t share = std::min(percent.value_or(kFull), kFull);
  const sim::Load load{rate.value * 1e6 / 8 * static_cast<double>(share) / kFull,
                       share == kFull ? kTicksWhenFull : 0};
  return change_counters(controller, part, port, fmt::format("{}% traffic", share),
                         [part, end, load] { part.fabric->set_load(end, load); });
}

}  // namespace ibsmd::control
