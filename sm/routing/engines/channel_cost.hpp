#pragma once

#include <algorithm>

#include "sm/routing/engines/lft_builder.hpp"
#include "sm/routing/engines/loads.hpp"

namespace ibsmd::routing {

// What a route pays besides the load that it meets, in units of one competing flow.
struct Prices {
  float hop = 0;
  float change = 0;  // for each entry that differs from the LFTs'
};

// So dear that no load justifies a detour.
inline constexpr float kShortestPathsOnly = 1024;

// The price of each channel for traffic to one destination. The loads must leave that traffic out:
// flows to one host never compete for a trunk, since they could not all leave it.
class ChannelCost {
 public:
  ChannelCost(const Network& network, const LftBuilder& lfts, const Loads& loads,
              const Destination& destination, Prices prices)
      : network_(network), lfts_(lfts), loads_(loads), destination_(destination), prices_(prices) {}

  const Destination& destination() const { return destination_; }

  float operator()(ChannelId id) const {
    const Channel& channel = network_[id];
    // A flow is slowed on a slow cable even when it is alone there.
    const float price =
        prices_.hop + std::max(0.0F, loads_.flows(id) * channel.slowness + (channel.slowness - 1));
    return destination_.offset == 0 ? price : price + kSiblingPrice * static_cast<float>(siblings_on(id));
  }

  // Paid by the switch that would change its entry, but not by the routes through it: they change nothing.
  float change_price(ChannelId id) const {
    return prices_.change > 0 && !is_taken(network_[id], 0) ? prices_.change : 0;
  }

  // How many of the LIDs just before this one in its LMC range use a channel.
  // Out of line, so that the price without LMC is small enough to inline.
  [[gnu::noinline]] int siblings_on(ChannelId id) const {
    int count = 0;
    for (std::size_t back = std::min<std::size_t>(destination_.offset, kSiblingsAvoided); back > 0; --back) {
      count += is_taken(network_[id], back) ? 1 : 0;
    }
    return count;
  }

  float from(SwitchIndex source, const Tree& tree) const {
    float price = 0;
    for_each_hop(network_, tree, source, [&](ChannelId id) { price += (*this)(id); });
    return price;
  }

  // What all hosts together pay on `tree`.
  double bill(const Tree& tree) const {
    double total = 0;
    for (const SwitchIndex source : network_.sources()) {
      total += static_cast<double>(from(source, tree)) * network_.hosts_on(source);
    }
    return total;
  }

 private:
  // The LIDs of one port are there to offer different paths.
  static constexpr float kSiblingPrice = 0.5;
  static constexpr std::size_t kSiblingsAvoided = 3;

  bool is_taken(const Channel& channel, std::size_t lids_back) const {
    return lfts_.port(channel.from, lid_at(destination_.lid.value - lids_back)) == channel.port;
  }

  const Network& network_;
  const LftBuilder& lfts_;
  const Loads& loads_;
  Destination destination_;
  Prices prices_;
};

}  // namespace ibsmd::routing
