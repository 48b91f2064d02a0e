#include "sm/routing/engines/balancer.hpp"

#include "sm/routing/engines/path_finder.hpp"
#include "sm/routing/engines/shortest_paths.hpp"

namespace ibsmd::routing {
namespace {

using Paths = Strategy::Paths;

constexpr float kDetourHopPrice = 0.25;
constexpr std::size_t kMostRounds = 6;
// In channels examined. A tree starts out within a few percent of its best, so it gets less.
constexpr std::size_t kTreeBudget = 30'000'000;
constexpr std::size_t kMeshBudget = 40'000'000;
// Less than this for each source is rounding, not a better route.
constexpr double kLeastGain = 1e-5;

// Routes one home's LIDs at a time, by the quickest means that the strategy permits.
class Planner {
 public:
  Planner(const Network& network, const Strategy& strategy, Balanced& balanced)
      : network_(network),
        strategy_(strategy),
        lfts_(balanced.lfts),
        loads_(balanced.loads),
        writer_(network, lfts_),
        shortest_(network, strategy.order),
        finder_(network, strategy.order, lfts_) {}

  void recall_ways(std::size_t offset) {
    if (strategy_.tree) shortest_.recall_ways(loads_[offset], *strategy_.tree);
  }

  bool route(std::span<const Destination> of_one_home, std::size_t offset) {
    const std::vector<Destination> destinations = with_offset(of_one_home, offset);
    if (destinations.empty()) return true;
    const SwitchIndex home = destinations.front().home;
    aim_at(home);
    if (has_shortest_ && network_.hosts_on(home) > 0) {
      rest_ = shortest_.plain_tree(std::ranges::lower_bound(network_.sources(), home) -
                                   network_.sources().begin());
    }
    for (const Destination& destination : destinations) {
      const Tree* tree = first_tree(destination);
      if (tree == nullptr) return false;
      writer_.write(destination, *tree);
      if (destination.is_host) loads_[offset].add(network_, *tree);
    }
    return true;
  }

  void flush() { writer_.flush(); }

  // Returns the number of LIDs that moved.
  std::size_t improve(SwitchIndex home, std::size_t offset) {
    aim_at(home);
    std::size_t moved = 0;
    for (const Destination& destination : with_offset(network_.destinations_on(home), offset)) {
      if (!destination.is_host) continue;
      lfts_.read(network_, destination, rest_);
      loads_[offset].remove(network_, rest_);
      const ChannelCost channel_cost = channel_cost_for(destination);
      const Tree* tree = cheapest_tree(channel_cost);
      if (tree != nullptr &&
          channel_cost.bill(*tree) < channel_cost.bill(rest_) - kLeastGain * network_.host_count()) {
        lfts_.write(network_, destination, *tree);
        ++moved;
      } else {
        tree = &rest_;
      }
      loads_[offset].add(network_, *tree);
    }
    return moved;
  }

 private:
  // Each offset starts at another host, so that its LIDs take other ways than the offset before.
  static std::vector<Destination> with_offset(std::span<const Destination> destinations, std::size_t offset) {
    std::vector<Destination> found;
    std::ranges::copy_if(destinations, std::back_inserter(found),
                         [&](const Destination& each) { return each.offset == offset; });
    if (!found.empty())
      std::ranges::rotate(found, found.begin() + static_cast<std::ptrdiff_t>(offset % found.size()));
    return found;
  }

  void aim_at(SwitchIndex home) { has_shortest_ = strategy_.paths != Paths::kAny && shortest_.aim_at(home); }

  ChannelCost channel_cost_for(const Destination& destination) const {
    // Where all paths are equally long, a price for hops would only drown the loads in rounding.
    return {
        network_, lfts_, loads_[destination.offset], destination, {has_shortest_ ? 0 : hop_price(strategy_)}};
  }

  const Tree* first_tree(const Destination& destination) {
    const ChannelCost channel_cost = channel_cost_for(destination);
    if (!has_shortest_) return cheapest_tree(channel_cost);
    if (strategy_.paths == Paths::kLowestPort) return &shortest_.lowest_port_tree(channel_cost);
    // Switches' own LIDs carry next to nothing. They keep together, so that a fault touches few of their
    // blocks.
    if (destination.port == 0) return &shortest_.plain_tree(0);
    if (!destination.is_host) return &shortest_.plain_tree(destination.home + destination.offset);
    if (strategy_.tree) return &shortest_.converging_tree(channel_cost, rest_, *strategy_.tree);
    return cheapest_tree(channel_cost);
  }

  const Tree* cheapest_tree(const ChannelCost& channel_cost) {
    if (has_shortest_) return &shortest_.cheapest_tree(channel_cost, rest_);
    return finder_.route_all(channel_cost) ? &finder_.tree() : nullptr;
  }

  const Network& network_;
  const Strategy& strategy_;
  LftBuilder& lfts_;
  std::vector<Loads>& loads_;
  BatchWriter writer_;
  ShortestPaths shortest_;
  PathFinder finder_;
  bool has_shortest_ = false;
  Tree rest_;
};

}  // namespace

float hop_price(const Strategy& strategy) {
  return strategy.paths == Paths::kAny ? kDetourHopPrice : kShortestPathsOnly;
}

bool route_more(Balanced& balanced, const Network& network, const Strategy& strategy,
                std::span<const Destination> destinations, const std::stop_token& stop) {
  if (destinations.empty()) return true;
  Planner planner(network, strategy, balanced);
  for (std::size_t offset = 0; offset < network.offset_count(); ++offset) {
    planner.recall_ways(offset);
    for (auto first = destinations.begin(); first != destinations.end();) {
      const auto last = std::find_if(first, destinations.end(),
                                     [&](const Destination& each) { return each.home != first->home; });
      if (stop.stop_requested() || !planner.route({first, last}, offset)) return false;
      first = last;
    }
    planner.flush();
  }
  return true;
}

void refine(Balanced& balanced, const Network& network, const Strategy& strategy,
            const std::stop_token& stop) {
  if (strategy.paths == Paths::kLowestPort) return;
  const std::size_t host_lids = network.host_count() * network.offset_count();
  const std::size_t budget = strategy.tree ? kTreeBudget : kMeshBudget;
  const std::size_t rounds = std::min(kMostRounds, budget / (1 + host_lids * network.channel_count()));
  Planner planner(network, strategy, balanced);
  for (std::size_t round = 0; round < rounds; ++round) {
    std::size_t moved = 0;
    for (std::size_t offset = 0; offset < network.offset_count(); ++offset) {
      for (const SwitchIndex home : network.sources()) {
        if (stop.stop_requested()) return;
        moved += planner.improve(home, offset);
      }
    }
    if (moved * 50 <= host_lids) return;
  }
}

std::vector<Loads> count_loads(const Network& network, const LftBuilder& lfts, const std::stop_token& stop,
                               std::span<const Destination> skipped) {
  std::vector<bool> is_skipped(kLastUnicastLid.value + 1);
  for (const Destination& each : skipped) is_skipped[each.lid.value] = true;
  std::vector loads(network.offset_count(), Loads(network));
  Tree tree;
  for (const Destination& destination : network.destinations()) {
    if (stop.stop_requested()) break;
    if (!destination.is_host || is_skipped[destination.lid.value]) continue;
    lfts.read_arriving(network, destination, tree);
    loads[destination.offset].add(network, tree);
  }
  return loads;
}

}  // namespace ibsmd::routing
