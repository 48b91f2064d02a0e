#include "sm/routing/dependencies.hpp"

#include <queue>

namespace ibsmd::routing {

bool allows_all(const Network& network, const ChannelOrder& order, const Turns& turns) {
  // Switch by switch, since the few ranks that its turns lead to then stay in the cache.
  for (const SwitchIndex at : network.switches()) {
    std::array<ChannelOrder::Rank, 256> rank_by_port;
    rank_by_port.fill(ChannelOrder::kDelivery);
    ChannelOrder::Rank lowest_out = ChannelOrder::kDelivery;
    for (const ChannelId in : network.into(at)) {
      const ChannelId out = network[in].reverse;
      rank_by_port[network[out].port] = order.rank(out);
      lowest_out = std::min(lowest_out, order.rank(out));
    }
    for (const ChannelId in : network.into(at)) {
      if (order.rank(in) <= lowest_out) continue;  // it may turn anywhere
      ChannelOrder::Rank lowest = ChannelOrder::kDelivery;
      for_each_port(turns[network[in].from][network[in].port],
                    [&](PortNumber port) { lowest = std::min(lowest, rank_by_port[port]); });
      if (lowest < order.rank(in)) return false;
    }
  }
  return true;
}

// Kahn's topological sort. Where a cycle stops it, it takes the lowest preferred channel that is left.
ChannelOrder sort_channels(const Network& network, const Turns& turns, const ChannelOrder& preferred) {
  std::vector<std::uint32_t> waits(network.channel_count());
  for_each_turn(network, turns, [&](Turn turn) { ++waits[turn.out]; });
  std::priority_queue<ChannelOrder::Rank, std::vector<ChannelOrder::Rank>, std::greater<>> ready;
  for (const ChannelId id : network.channels()) {
    if (waits[id] == 0) ready.push(preferred.rank(id));
  }

  std::vector<ChannelId> lowest_first;
  for (ChannelOrder::Rank lowest_left = 0; lowest_first.size() < waits.size();) {
    if (ready.empty()) {
      while (waits[preferred.lowest_first()[lowest_left]] == 0) ++lowest_left;
      waits[preferred.lowest_first()[lowest_left]] = 0;
      ready.push(lowest_left);
    }
    lowest_first.push_back(preferred.lowest_first()[ready.top()]);
    ready.pop();
    for_each_turn_from(network, turns, lowest_first.back(), [&](ChannelId out) {
      if (waits[out] == 0) return;
      if (--waits[out] == 0) ready.push(preferred.rank(out));
    });
  }
  return ChannelOrder::of(std::move(lowest_first));
}

}  // namespace ibsmd::routing
