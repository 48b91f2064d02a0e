#include "sm/routing/network.hpp"

#include <algorithm>
#include <numeric>

#include <boost/pending/disjoint_sets.hpp>

namespace ibsmd::routing {
namespace {

struct Cable {
  SwitchIndex near;
  PortNumber near_port;
  Trunk far;
};

std::vector<Cable> usable_cables(const Graph& graph, Network::Cables which) {
  std::vector<Cable> usable;
  std::vector<Cable> avoided;
  for (SwitchIndex at = 0; at < graph.switches.size(); ++at) {
    const auto& trunks = graph.switches[at].trunks;
    for (std::size_t port = 0; port < trunks.size(); ++port) {
      const Trunk& trunk = trunks[port];
      if (trunk.peer == kNoSwitch || trunk.peer <= at) continue;
      const bool is_avoided = trunk.avoided || graph.switches[trunk.peer].trunks[trunk.peer_port].avoided;
      (is_avoided && which == Network::Cables::kNeeded ? avoided : usable)
          .push_back({at, static_cast<PortNumber>(port), trunk});
    }
  }
  if (avoided.empty()) return usable;

  boost::disjoint_sets_with_storage<> islands(graph.switches.size());
  const auto join = [&](const Cable& cable) {
    const std::size_t near = islands.find_set(std::size_t{cable.near});
    const std::size_t far = islands.find_set(std::size_t{cable.far.peer});
    if (near != far) islands.link(near, far);
    return near != far;
  };
  std::ranges::for_each(usable, join);
  for (const Cable& cable : avoided) {
    if (join(cable)) usable.push_back(cable);
  }
  return usable;
}

float median_gbps(const std::vector<Cable>& cables) {
  if (cables.empty()) return 0;
  std::vector<std::uint16_t> rates(cables.size());
  std::ranges::transform(cables, rates.begin(), [](const Cable& cable) { return cable.far.gbps; });
  const auto middle = rates.begin() + std::ssize(rates) / 2;
  std::ranges::nth_element(rates, middle);
  return *middle;
}

}  // namespace

Network::Network(const Graph& graph, Cables cables) : hosts_(graph.switches.size()) {
  add_channels(graph, cables);
  add_destinations(graph);
}

void Network::add_channels(const Graph& graph, Cables which) {
  const std::vector<Cable> cables = usable_cables(graph, which);
  first_into_.assign(switch_count() + 1, 0);
  for (const Cable& cable : cables) {
    ++first_into_[cable.near + 1];
    ++first_into_[cable.far.peer + 1];
  }
  std::partial_sum(first_into_.begin(), first_into_.end(), first_into_.begin());

  const float usual_gbps = median_gbps(cables);
  std::vector<ChannelId> next = first_into_;
  channels_.resize(2 * cables.size());
  for (const auto& [near, near_port, far] : cables) {
    const float slowness = far.gbps == 0 || usual_gbps == 0 ? 1 : usual_gbps / static_cast<float>(far.gbps);
    const ChannelId out = next[far.peer]++;
    const ChannelId back = next[near]++;
    channels_[out] = {near, far.peer, back, slowness, near_port};
    channels_[back] = {far.peer, near, out, slowness, far.peer_port};
  }

  for (const Channel& channel : channels_) {
    origins_.push_back(channel.from);
    ports_.push_back(channel.port);
  }
  for (const Switch& each : graph.switches) stride_ = std::max(stride_, each.trunks.size());
  by_port_.assign(stride_ * switch_count(), kNoChannel);
  for (const ChannelId id : channels()) by_port_[channels_[id].from * stride_ + channels_[id].port] = id;
}

void Network::add_destinations(const Graph& graph) {
  auto endpoint = graph.endpoints.begin();
  for (const SwitchIndex at : switches()) {
    first_destination_.push_back(destinations_.size());
    if (graph.switches[at].lid != Lid()) destinations_.push_back({graph.switches[at].lid, at});
    for (; endpoint != graph.endpoints.end() && endpoint->leaf == at; ++endpoint) {
      if (endpoint->lid == Lid()) continue;
      hosts_[at] += endpoint->is_host ? 1 : 0;
      const std::size_t range = std::size_t{1} << endpoint->lmc;
      offset_count_ = std::max(offset_count_, range);
      for (std::size_t offset = 0; offset < range; ++offset) {
        destinations_.push_back({endpoint->lid + offset, at, endpoint->leaf_port,
                                 static_cast<std::uint8_t>(offset), endpoint->is_host});
      }
    }
    host_count_ += hosts_[at];
    if (hosts_[at] > 0) sources_.push_back(at);
  }
  first_destination_.push_back(destinations_.size());
}

Distances distances_from(const Network& network, std::span<const SwitchIndex> origins) {
  Distances found{std::vector(network.switch_count(), kUnreached), {origins.begin(), origins.end()}};
  for (const SwitchIndex origin : origins) found.hops[origin] = 0;
  for (std::size_t next = 0; next < found.nearest_first.size(); ++next) {
    const SwitchIndex at = found.nearest_first[next];
    for (const ChannelId in : network.into(at)) {
      const SwitchIndex neighbour = network[in].from;
      if (found.hops[neighbour] != kUnreached) continue;
      found.hops[neighbour] = found.hops[at] + 1;
      found.nearest_first.push_back(neighbour);
    }
  }
  return found;
}

Distances distances_from(const Network& network, SwitchIndex origin) {
  return distances_from(network, std::span(&origin, 1));
}

}  // namespace ibsmd::routing
