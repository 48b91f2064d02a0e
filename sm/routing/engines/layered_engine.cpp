// The engines that take shortest paths and break their credit loops with extra VLs. Freely balanced
// routes make too many different turns to fit in eight VLs. So these start from dimension order, which
// makes few, and then balance by single steps that the VLs have room for.

#include <fmt/core.h>

#include "sm/routing/engines/layers.hpp"
#include "sm/routing/repair/route_repairer.hpp"

namespace ibsmd::routing {
namespace {

constexpr int kRounds = 3;
// In flows. A smaller gain is not worth a new turn.
constexpr float kLeastVlGain = 0.4F;

class Polisher {
 public:
  Polisher(const Job& job, const Strategy& strategy, Balanced& balanced, Layering& layering)
      : job_(job),
        network_(job.network),
        balanced_(balanced),
        layering_(layering),
        repairer_(network_, strategy, balanced) {}

  void polish_all() {
    for (const SwitchIndex home : network_.sources()) {
      hops_ = distances_from(network_, home).hops;
      for (const Destination& destination : network_.destinations_on(home)) {
        if (job_.stop.stop_requested()) return;
        if (destination.is_host) polish(destination);
      }
    }
  }

 private:
  void polish(const Destination& destination) {
    Loads& loads = balanced_.loads[destination.offset];
    balanced_.lfts.read(network_, destination, tree_);
    loads.remove(network_, tree_);
    const ChannelCost channel_cost(network_, balanced_.lfts, loads, destination, {});
    for (const SwitchIndex at : network_.switches()) {
      if (const ChannelId better = better_hop(channel_cost, at); better != kNoChannel)
        try_hop(destination, better);
    }
    loads.add(network_, tree_);
  }

  ChannelId better_hop(const ChannelCost& channel_cost, SwitchIndex at) const {
    ChannelId best = kNoChannel;
    float lowest = channel_cost.from(at, tree_) - kLeastVlGain;
    for (const ChannelId in : network_.into(at)) {
      const SwitchIndex next = network_[in].from;
      if (hops_[next] >= hops_[at]) continue;
      if (const float price = channel_cost(network_[in].reverse) + channel_cost.from(next, tree_);
          price < lowest) {
        lowest = price;
        best = network_[in].reverse;
      }
    }
    return best;
  }

  void try_hop(const Destination& destination, ChannelId id) {
    const SwitchIndex at = network_[id].from;
    balanced_.lfts.set(at, destination.lid, network_[id].port);
    if (layering_.admit(repairer_.upstream_of(destination, std::span(&at, 1)), destination)) {
      tree_[at] = id;
    } else {
      balanced_.lfts.set(at, destination.lid, network_[tree_[at]].port);
    }
  }

  const Job& job_;
  const Network& network_;
  Balanced& balanced_;
  Layering& layering_;
  RouteRepairer repairer_;
  std::vector<int> hops_;
  Tree tree_;
};

Refusal too_few_vls(const Job& job) {
  if (job.options.max_vls <= 1) return {"shortest paths need more than one VL here; -Q permits more"};
  return {fmt::format("shortest paths need more VLs than the {} that can be used", usable_vls(job))};
}

}  // namespace

Attempt route_layered(const Job& job) {
  // A tree needs no second VL.
  if (auto tree = recognise_tree(job.network))
    return follow(job, Strategy::for_tree(job.network, std::move(*tree)));

  Strategy strategy{ChannelOrder::unrestricted(job.network), Strategy::Paths::kLowestPort};
  std::optional<Balanced> balanced = route_everything(job, strategy);
  if (!balanced) return Refusal{"it was stopped"};
  Layering layering(job, balanced->lfts);
  if (!layering.assign_all()) return too_few_vls(job);
  Polisher polisher(job, strategy, *balanced, layering);
  for (int round = 0; round < kRounds; ++round) polisher.polish_all();
  return Plan{std::move(strategy), std::move(*balanced), true, layering.result()};
}

Attempt route_nue(const Job& job) {
  if (usable_vls(job) == 1) return route_auto(job);
  Attempt layered = route_layered(job);
  return std::holds_alternative<Plan>(layered) ? std::move(layered) : route_auto(job);
}

}  // namespace ibsmd::routing
