#include "tests/fuzz/bed.hpp"
#include "vendor/topology/topology_file.hpp"

namespace ibsmd::fuzz {

void fuzz_topology(std::string_view input) {
  constexpr std::size_t kMostPortsToManage = 300;
  sim::Topology topology;
  try {
    topology = sim::parse_topology(input, "file");
  } catch (const sim::TopologyError& error) {
    const std::string_view text = error.what();
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
    return require(text.starts_with("file:") && std::ranges::all_of(text, is_plain),
                   "a mistake is told in one line of text, which names the file", text);
  }

  std::size_t ports = 0;
  for (sim::NodeId node = 0; node < topology.nodes().size(); ++node) {
    for (sim::PortRef end{node, 1}; end.port <= topology.node(node).port_count(); ++end.port, ++ports) {
      if (const auto peer = topology.node(node).ports[end.port].peer)
        require(topology.node(peer->node).ports.at(peer->port).peer == end, "both ends of a cable agree");
    }
  }
  const std::string text = sim::format_topology(topology);
  require(sim::format_topology(sim::parse_topology(text)) == text, "a written topology reads back equal",
          text);
  if (ports <= kMostPortsToManage && is_sampled(input)) require_daemon_to_run(std::move(topology), {});
}

}  // namespace ibsmd::fuzz
