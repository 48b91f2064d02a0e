#include "sm/routing/repair/route_repairer.hpp"

#include <utility>

namespace ibsmd::routing {
namespace {

// A host's route keeps its port unless another is clearly better.
constexpr float kHostChangePrice = 0.25;
// Little traffic goes to other LIDs, so a detour is cheaper than a table block to send.
constexpr Prices kOtherPrices{.hop = kShortestPathsOnly, .change = 5 * kShortestPathsOnly};

}  // namespace

RouteRepairer::RouteRepairer(const Network& network, const Strategy& strategy, Balanced& balanced)
    : network_(network),
      strategy_(strategy),
      lfts_(balanced.lfts),
      loads_(balanced.loads),
      finder_(network, strategy.order, lfts_),
      marked_in_(network.switch_count()) {}

std::span<const SwitchIndex> RouteRepairer::upstream_of(const Destination& destination,
                                                        std::span<const SwitchIndex> faulty) {
  ++round_;
  upstream_.clear();
  const auto add = [&](SwitchIndex at) {
    if (std::exchange(marked_in_[at], round_) != round_) upstream_.push_back(at);
  };
  for (const SwitchIndex at : faulty) add(at);
  for (std::size_t next = 0; next < upstream_.size();) {
    for (const ChannelId in : network_.into(upstream_[next++])) {
      if (lfts_.port(network_[in].from, destination.lid) == network_[in].port) add(network_[in].from);
    }
  }
  return upstream_;
}

bool RouteRepairer::mend(const Destination& destination, std::span<const SwitchIndex> broken) {
  Loads& loads = loads_[destination.offset];
  const ChannelCost channel_cost = channel_cost_for(destination);
  if (!finder_.route_some(channel_cost, broken)) return mend_whole_tree(channel_cost, broken);

  const Tree& tree = finder_.tree();
  for (const SwitchIndex at : broken) {
    lfts_.set(at, destination.lid, network_[tree[at]].port);
    if (!destination.is_host || network_.hosts_on(at) == 0) continue;
    for_each_hop(network_, tree, at, [&](ChannelId id) { loads[id] += network_.hosts_on(at); });
  }
  return true;
}

bool RouteRepairer::rejoin(const Destination& destination, std::span<const SwitchIndex> open) {
  Loads& loads = loads_[destination.offset];
  Tree tree;
  lfts_.read(network_, destination, tree);
  if (destination.is_host) loads.remove(network_, tree);
  const ChannelCost channel_cost = channel_cost_for(destination);
  if (finder_.route_some(channel_cost, open)) {
    for (const SwitchIndex at : open) {
      tree[at] = finder_.tree()[at];
      lfts_.set(at, destination.lid, network_[tree[at]].port);
    }
  } else {
    if (!finder_.route_all(channel_cost)) return false;
    tree = finder_.tree();
    lfts_.write(network_, destination, tree);
  }
  if (destination.is_host) loads.add(network_, tree);
  return true;
}

ChannelCost RouteRepairer::channel_cost_for(const Destination& destination) const {
  const Prices prices = destination.is_host ? Prices{hop_price(strategy_), kHostChangePrice} : kOtherPrices;
  return {network_, lfts_, loads_[destination.offset], destination, prices};
}

// For when the sound routes offer the broken ones no legal turn, so that some of them must move too.
bool RouteRepairer::mend_whole_tree(const ChannelCost& channel_cost, std::span<const SwitchIndex> broken) {
  const Destination& destination = channel_cost.destination();
  Loads& loads = loads_[destination.offset];
  if (destination.is_host) {
    Tree old_tree;
    lfts_.read(network_, destination, old_tree);
    for (const SwitchIndex at : broken) old_tree[at] = kNoChannel;
    loads.remove(network_, old_tree);
  }
  if (!finder_.route_all(channel_cost)) return false;
  lfts_.write(network_, destination, finder_.tree());
  if (destination.is_host) loads.add(network_, finder_.tree());
  return true;
}

}  // namespace ibsmd::routing
