#pragma once

#include <algorithm>
#include <vector>

#include "sm/routing/engines/channel_order.hpp"

namespace ibsmd::routing {

// Calls visit(channel) for each hop that `tree` takes from `source`. It ends even in foreign tables that
// loop.
template <class Visit>
void for_each_hop(const Network& network, const Tree& tree, SwitchIndex source, Visit visit) {
  std::size_t hops_left = tree.size();
  for (ChannelId id = tree[source]; id != kNoChannel && hops_left-- > 0; id = tree[network[id].to]) visit(id);
}

// For each channel, the pairs of hosts whose route crosses it.
class Loads {
 public:
  explicit Loads(const Network& network)
      : pairs_(network.channel_count()),
        per_pair_(1 / static_cast<float>(std::max(1, network.host_count()))) {}

  std::int32_t& operator[](ChannelId id) { return pairs_[id]; }
  std::int32_t operator[](ChannelId id) const { return pairs_[id]; }
  // The flows to expect on a channel when each host sends to one other, chosen at random.
  float flows(ChannelId id) const { return static_cast<float>(pairs_[id]) * per_pair_; }

  void add(const Network& network, const Tree& tree) { count(network, tree, 1); }
  void remove(const Network& network, const Tree& tree) { count(network, tree, -1); }

 private:
  void count(const Network& network, const Tree& tree, std::int32_t sign) {
    for (const SwitchIndex source : network.sources()) {
      const std::int32_t pairs = sign * network.hosts_on(source);
      for_each_hop(network, tree, source, [&](ChannelId id) { pairs_[id] += pairs; });
    }
  }

  std::vector<std::int32_t> pairs_;
  float per_pair_;
};

}  // namespace ibsmd::routing
