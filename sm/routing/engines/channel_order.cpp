#include "sm/routing/engines/channel_order.hpp"

namespace ibsmd::routing {

ChannelOrder ChannelOrder::unrestricted(const Network& network) {
  ChannelOrder order;
  order.ranks_.resize(network.channel_count());
  return order;
}

ChannelOrder ChannelOrder::up_down(const Network& network, std::span<const SwitchIndex> highest_first) {
  std::vector<std::size_t> depth(network.switch_count());
  for (std::size_t place = 0; place < highest_first.size(); ++place) depth[highest_first[place]] = place;

  std::vector<ChannelId> lowest_first;
  lowest_first.reserve(network.channel_count());
  for (std::size_t place = highest_first.size(); place-- > 0;) {
    for (const ChannelId in : network.into(highest_first[place])) {
      if (depth[network[in].from] > place) lowest_first.push_back(in);
    }
  }
  for (std::size_t climb = lowest_first.size(); climb-- > 0;) {
    lowest_first.push_back(network[lowest_first[climb]].reverse);
  }
  return of(std::move(lowest_first));
}

ChannelOrder ChannelOrder::of(std::vector<ChannelId> lowest_first) {
  ChannelOrder order;
  order.ranks_.resize(lowest_first.size());
  for (Rank rank = 0; rank < lowest_first.size(); ++rank) order.ranks_[lowest_first[rank]] = rank;
  order.lowest_first_ = std::move(lowest_first);
  return order;
}

ChannelOrder ChannelOrder::renumbered(std::span<const ChannelId> new_ids) const {
  std::vector<ChannelId> lowest_first;
  for (const ChannelId id : lowest_first_) {
    if (new_ids[id] != kNoChannel) lowest_first.push_back(new_ids[id]);
  }
  return of(std::move(lowest_first));
}

Tree ChannelOrder::escape_tree(const Network& network, SwitchIndex home) const {
  Tree tree(network.switch_count(), kNoChannel);
  const auto is_reached = [&](SwitchIndex at) { return at == home || tree[at] != kNoChannel; };
  for (std::size_t rank = lowest_first_.size(); rank-- > 0;) {
    const Channel& channel = network[lowest_first_[rank]];
    if (!is_reached(channel.from) && is_reached(channel.to)) tree[channel.from] = lowest_first_[rank];
  }
  return tree;
}

}  // namespace ibsmd::routing
