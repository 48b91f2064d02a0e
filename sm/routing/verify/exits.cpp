#include "sm/routing/verify/exits.hpp"

namespace ibsmd::routing {

std::vector<Exit> exits_by_lid(const Graph& graph) {
  std::vector<Exit> exits(table_length(graph));
  for (SwitchIndex at = 0; at < graph.switches.size(); ++at) exits.at(graph.switches[at].lid.value) = {at};
  for (const Endpoint& endpoint : graph.endpoints) {
    for (std::size_t offset = 0; endpoint.lid != Lid() && offset < 1U << endpoint.lmc; ++offset) {
      exits.at(endpoint.lid.value + offset) = {endpoint.leaf, endpoint.leaf_port, endpoint.is_host};
    }
  }
  exits[0] = {};
  return exits;
}

}  // namespace ibsmd::routing
