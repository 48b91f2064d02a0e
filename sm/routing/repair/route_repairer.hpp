#pragma once

#include <span>
#include <vector>

#include "sm/routing/engines/balancer.hpp"
#include "sm/routing/engines/path_finder.hpp"

namespace ibsmd::routing {

// Gives new routes to the switches whose route to one LID is broken, and leaves the others alone.
class RouteRepairer {
 public:
  RouteRepairer(const Network& network, const Strategy& strategy, Balanced& balanced);

  // `faulty`, and every switch whose route passes through one of them. Valid until the next call.
  std::span<const SwitchIndex> upstream_of(const Destination& destination,
                                           std::span<const SwitchIndex> faulty);

  // The loads must no longer hold the routes from `broken`. False if one of them has no legal path.
  bool mend(const Destination& destination, std::span<const SwitchIndex> broken);
  // Chooses the routes from `open` again, so that they join the others' way to the destination if they can.
  // The loads must hold all its routes. False as for mend().
  bool rejoin(const Destination& destination, std::span<const SwitchIndex> open);

 private:
  ChannelCost channel_cost_for(const Destination& destination) const;
  bool mend_whole_tree(const ChannelCost& channel_cost, std::span<const SwitchIndex> broken);

  const Network& network_;
  const Strategy& strategy_;
  LftBuilder& lfts_;
  std::vector<Loads>& loads_;
  PathFinder finder_;
  std::vector<SwitchIndex> upstream_;
  std::uint32_t round_ = 0;
  std::vector<std::uint32_t> marked_in_;  // by switch: the last round that marked it
};

}  // namespace ibsmd::routing
