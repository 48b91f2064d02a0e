#include "sm/routing/repair/change.hpp"

#include <algorithm>

namespace ibsmd::routing {
namespace {

// The destinations of `network` that `other` does not have in the same place.
std::vector<Destination> missing_from(const Network& other, const Network& network,
                                      const std::vector<SwitchIndex>& other_switch) {
  std::vector<const Destination*> by_lid(kLastUnicastLid.value + 1);
  for (const Destination& each : other.destinations()) by_lid[each.lid.value] = &each;
  std::vector<Destination> missing;
  std::ranges::copy_if(network.destinations(), std::back_inserter(missing), [&](const Destination& each) {
    const Destination* match = by_lid[each.lid.value];
    return match == nullptr || match->home != other_switch[each.home] || match->port != each.port ||
           match->offset != each.offset || match->is_host != each.is_host;
  });
  return missing;
}

std::uint16_t gbps_of(const Graph& graph, const Channel& channel) {
  return graph.switches[channel.from].trunks[channel.port].gbps;
}

}  // namespace

Change::Change(const Graph& old_graph, const Network& old_network, const Graph& graph, const Network& network)
    : old_switch(match_switches(graph, old_graph)),
      new_switch(match_switches(old_graph, graph)),
      new_channel(old_network.channel_count(), kNoChannel),
      arrived(missing_from(old_network, network, old_switch)),
      departed(missing_from(network, old_network, new_switch)) {
  std::vector<bool> is_gained(network.channel_count(), true);
  ChannelId kept = 0;
  for (const ChannelId old_id : old_network.channels()) {
    const Channel& old = old_network[old_id];
    if (new_switch[old.from] == kNoSwitch) continue;
    const ChannelId id = network.out_of(new_switch[old.from], old.port);
    if (id == kNoChannel || network[id].to != new_switch[old.to] ||
        network[network[id].reverse].port != old_network[old.reverse].port) {
      continue;
    }
    new_channel[old_id] = id;
    ++kept;
    is_gained[id] = gbps_of(graph, network[id]) > gbps_of(old_graph, old);
    if (gbps_of(graph, network[id]) < gbps_of(old_graph, old)) slowed.push_back(id);
  }
  std::ranges::copy_if(network.channels(), std::back_inserter(gained),
                       [&](ChannelId id) { return is_gained[id]; });
  has_gains = !gained.empty() || std::ranges::count(old_switch, kNoSwitch) > 0;
  has_losses = kept < old_network.channel_count() || !slowed.empty();
}

void Change::renew(std::span<const SwitchIndex> switches, const Network& old_network,
                   const Network& network) {
  std::vector<SwitchIndex> old_of_others = old_switch;
  std::vector<SwitchIndex> new_of_others = new_switch;
  for (const SwitchIndex at : switches) {
    if (old_switch[at] != kNoSwitch) new_of_others[old_switch[at]] = kNoSwitch;
    old_of_others[at] = kNoSwitch;
  }
  arrived = missing_from(old_network, network, old_of_others);
  departed = missing_from(network, old_network, new_of_others);
}

}  // namespace ibsmd::routing
