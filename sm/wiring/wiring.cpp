#include "sm/wiring/wiring.hpp"

#include <numeric>

namespace ibsmd::sm {

Wiring Wiring::of(const Subnet& subnet) {
  Wiring wiring;
  std::vector<std::uint32_t> numbers(subnet.node_slots());
  for (const NodeIndex node : subnet.nodes()) {
    if (subnet[node].is_aggregation_node()) continue;
    numbers[node.value] = static_cast<std::uint32_t>(wiring.nodes.size());
    wiring.nodes.push_back({subnet[node].guid(), subnet[node].is_switch(), subnet.name(node)});
  }
  const auto works = [&](PortIndex port) {
    return subnet[port].state() == wire::PortState::kActive && !subnet.node_of(port).is_aggregation_node();
  };
  const auto end_at = [&](PortIndex port) {
    return End{numbers[subnet[port].node.value], subnet[port].number};
  };
  for (PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    const PortIndex peer = subnet[port].peer;
    if (peer != kNoPort && port < peer && works(port) && works(peer))
      wiring.cables.push_back({{end_at(port), end_at(peer)}, {subnet[port].rate}});
  }
  return wiring;
}

bool Wiring::is_laid(const Cable& cable, const Subnet& subnet) const {
  const auto port = subnet.find_port(place(cable.ends[0]));
  return port && subnet[*port].linked() && subnet.place(subnet[*port].peer) == place(cable.ends[1]);
}

void WiringBuilder::add_names(const Wiring& from) {
  for (const Wiring::Node& node : from.nodes) {
    if (node_by_guid_.try_emplace(node.guid, wiring_.nodes.size()).second) wiring_.nodes.push_back(node);
  }
}

void WiringBuilder::add_cables(const Wiring& from, bool are_trunks) {
  add_names(from);
  const auto key_of = [](Wiring::End end) { return end.node << 8 | end.port; };
  for (Wiring::Cable cable : from.cables) {
    if (from.is_trunk(cable) != are_trunks || wiring_.cables.size() == kMostCables) continue;
    for (Wiring::End& end : cable.ends) end.node = node_by_guid_.at(from.node_of(end).guid);
    const auto one = cable_by_end_.find(key_of(cable.ends[0]));
    const auto other = cable_by_end_.find(key_of(cable.ends[1]));
    if (one == cable_by_end_.end() && other == cable_by_end_.end()) {
      for (const Wiring::End end : cable.ends) cable_by_end_.emplace(key_of(end), wiring_.cables.size());
      wiring_.cables.push_back(cable);
    } else if (one != cable_by_end_.end() && other != cable_by_end_.end() && one->second == other->second) {
      Rate& best = wiring_.cables[one->second].speed.rate;
      best = std::max(best, cable.speed.rate);
    }
  }
}

Wiring WiringBuilder::finish() && {
  std::vector<bool> is_cabled(wiring_.nodes.size());
  for (const auto& [end, cable] : cable_by_end_) is_cabled[end >> 8] = true;
  std::vector<std::uint32_t> order(wiring_.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::uint32_t node) { return !is_cabled[node]; });
  std::ranges::sort(order, {}, [this](std::uint32_t node) { return wiring_.nodes[node].guid; });

  Wiring sorted{{}, std::move(wiring_.cables)};
  sorted.nodes.reserve(order.size());
  std::vector<std::uint32_t> numbers(wiring_.nodes.size());
  for (const std::uint32_t node : order) {
    numbers[node] = static_cast<std::uint32_t>(sorted.nodes.size());
    sorted.nodes.push_back(std::move(wiring_.nodes[node]));
  }
  for (Wiring::Cable& cable : sorted.cables) {
    for (Wiring::End& end : cable.ends) end.node = numbers[end.node];
    std::ranges::sort(cable.ends);
  }
  std::ranges::sort(sorted.cables, {}, &Wiring::Cable::ends);
  return sorted;
}

}  // namespace ibsmd::sm
