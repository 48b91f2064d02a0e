#include "daemon/simulation.hpp"

#include <algorithm>

#include "config/file.hpp"
#include "vendor/topology/topology_file.hpp"

namespace ibsmd::daemon {
namespace {

// The file may be a pipe from ibnetdiscover, which is slow on a large fabric.
constexpr config::FileLimits kTopologyLimits{sim::kMaxTopologyBytes >> 20, std::chrono::seconds(60)};

sim::PortRef simulated_port(const sim::Topology& topology, const config::PortChoice& choice) {
  if (!choice.guid) return topology.origin();
  if (const auto port = topology.find_port(*choice.guid)) return *port;
  throw sim::TopologyError(fmt::format(
      "the simulated fabric has no port {}; choose one of its port GUIDs, or none", *choice.guid));
}

std::optional<std::string> describe_unreached(const sim::Topology& topology, sim::PortRef manager) {
  const std::vector<sim::PortRef> all = topology.endports();
  const std::vector<sim::PortRef> lost = topology.out_of_reach(manager);
  if (lost.empty()) return std::nullopt;
  const auto is_switch = [](sim::PortRef port) { return port.port == 0; };
  const auto switches = std::ranges::count_if(all, is_switch);
  const auto lost_switches = std::ranges::count_if(lost, is_switch);
  const sim::NodeSpec& example = topology.node(lost.front().node);
  return fmt::format(
      "{} of {} host ports and {} of {} switches are out of reach of the manager's port, and are not "
      "simulated; to simulate the subnet of \"{}\", add -g {}",
      std::ssize(lost) - lost_switches, std::ssize(all) - switches, lost_switches, switches,
      wire::NodeDescription::of(example.description).printable(), example.ports[lost.front().port].guid);
}

}  // namespace

Simulation load_simulation(const std::filesystem::path& file, const config::PortChoice& choice) {
  Simulation simulation{sim::parse_topology(config::read_bytes(file, kTopologyLimits), file.string())};
  simulation.manager = simulated_port(simulation.topology, choice);
  if (const auto unreached = describe_unreached(simulation.topology, simulation.manager))
    simulation.warnings.push_back(fmt::format("{}: {}", file.string(), *unreached));
  return simulation;
}

}  // namespace ibsmd::daemon
