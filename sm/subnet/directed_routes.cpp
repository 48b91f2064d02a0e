#include "sm/subnet/directed_routes.hpp"

#include <deque>

namespace ibsmd::sm {

std::vector<NodeIndex> find_directed_routes(Subnet& subnet, const std::set<NodeIndex>& doubtful) {
  const NodeIndex local = subnet[subnet.local_port()].node;
  std::vector<bool> reached(subnet.node_slots());
  reached[local.value] = true;
  std::deque<NodeIndex> frontier{local};
  std::deque<PortIndex> last_resorts;

  const auto cross = [&](PortIndex exit, bool even_to_doubtful) {
    const NodeIndex next = subnet[subnet[exit].peer].node;
    const std::size_t hops = subnet.node_of(exit).hops + 1;
    if (reached[next.value] || !subnet[next].is_switch() || hops > wire::DirectedPath::kMaxHops) return;
    if (!even_to_doubtful && doubtful.contains(next)) return last_resorts.push_back(exit);
    reached[next.value] = true;
    subnet[next].via = exit;
    subnet[next].hops = static_cast<std::uint8_t>(hops);
    frontier.push_back(next);
  };

  while (!frontier.empty() || !last_resorts.empty()) {
    if (frontier.empty()) {
      cross(last_resorts.front(), true);
      last_resorts.pop_front();
      continue;
    }
    const NodeIndex node = frontier.front();
    frontier.pop_front();
    for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
      const PortIndex exit = subnet.port_at(node, number);
      // An adapter forwards nothing: SMPs leave ours by our own port alone.
      if (subnet[exit].linked() && (subnet[node].is_switch() || exit == subnet.local_port()))
        cross(exit, false);
    }
  }

  std::vector<NodeIndex> lost = subnet.switches();
  std::erase_if(lost, [&](NodeIndex node) { return reached[node.value]; });
  return lost;
}

}  // namespace ibsmd::sm
