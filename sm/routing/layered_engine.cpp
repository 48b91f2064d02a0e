// The engines that take shortest paths and break their credit loops with extra lanes. Freely balanced
// routes make too many different turns to fit in eight lanes. So these start from dimension order, which
// makes few, and then balance by single steps that the lanes have room for.

#include <fmt/core.h>

#include "sm/routing/layers.hpp"
#include "sm/routing/mender.hpp"

namespace ibsmd::routing {
namespace {

constexpr int kRounds = 3;
// In flows. A smaller gain is not worth a new turn.
constexpr float kLeastLaneGain = 0.4F;

class Polisher {
 public:
  Polisher(const Job& job, const Strategy& strategy, Balanced& balanced, Layering& layering)
      : job_(job),
        network_(job.network),
        balanced_(balanced),
        layering_(layering),
        mender_(network_, strategy, balanced) {}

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
    balanced_.draft.read(network_, destination, tree_);
    loads.remove(network_, tree_);
    const Tariff tariff(network_, balanced_.draft, loads, destination, {});
    for (const SwitchIndex at : network_.switches()) {
      if (const ChannelId better = better_hop(tariff, at); better != kNoChannel) try_hop(destination, better);
    }
    loads.add(network_, tree_);
  }

  ChannelId better_hop(const Tariff& tariff, SwitchIndex at) const {
    ChannelId best = kNoChannel;
    float lowest = tariff.from(at, tree_) - kLeastLaneGain;
    for (const ChannelId in : network_.into(at)) {
      const SwitchIndex next = network_[in].from;
      if (hops_[next] >= hops_[at]) continue;
      if (const float price = tariff(network_[in].reverse) + tariff.from(next, tree_); price < lowest) {
        lowest = price;
        best = network_[in].reverse;
      }
    }
    return best;
  }

  void try_hop(const Destination& destination, ChannelId id) {
    const SwitchIndex at = network_[id].from;
    balanced_.draft.set(at, destination.lid, network_[id].port);
    if (layering_.admit(mender_.upstream_of(destination, std::span(&at, 1)), destination)) {
      tree_[at] = id;
    } else {
      balanced_.draft.set(at, destination.lid, network_[tree_[at]].port);
    }
  }

  const Job& job_;
  const Network& network_;
  Balanced& balanced_;
  Layering& layering_;
  Mender mender_;
  std::vector<int> hops_;
  Tree tree_;
};

Refusal too_few_lanes(const Job& job) {
  if (job.options.max_lanes <= 1) return {"shortest paths need more than one lane here; -Q permits more"};
  return {fmt::format("shortest paths need more lanes than the {} that can be used", usable_lanes(job))};
}

}  // namespace

Attempt route_layered(const Job& job) {
  // A tree needs no second lane.
  if (auto tree = recognise_tree(job.network))
    return follow(job, Strategy::for_tree(job.network, std::move(*tree)));

  Strategy strategy{ChannelOrder::unrestricted(job.network), Strategy::Paths::kLowestPort};
  std::optional<Balanced> balanced = route_everything(job.graph, job.network, strategy, job.stop);
  if (!balanced) return Refusal{"it was stopped"};
  Layering layering(job, balanced->draft);
  if (!layering.assign_all()) return too_few_lanes(job);
  Polisher polisher(job, strategy, *balanced, layering);
  for (int round = 0; round < kRounds; ++round) polisher.polish_all();
  return Plan{std::move(strategy), std::move(*balanced), true, layering.result()};
}

Attempt route_nue(const Job& job) {
  if (usable_lanes(job) == 1) return route_auto(job);
  Attempt layered = route_layered(job);
  return std::holds_alternative<Plan>(layered) ? std::move(layered) : route_auto(job);
}

}  // namespace ibsmd::routing
