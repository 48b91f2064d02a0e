#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "sm/routing/engines/lft_builder.hpp"
#include "sm/routing/engines/loads.hpp"
#include "sm/routing/engines/turn_set.hpp"
#include "sm/routing/tree_shape.hpp"

namespace ibsmd::routing {

// The rules within which routes are balanced.
struct Strategy {
  enum class Paths : std::uint8_t {
    kShortest,    // the least loaded of the shortest legal paths
    kLowestPort,  // the shortest path by the lowest ports; only parallel cables are balanced
    kAny,         // a detour too, if it avoids enough load
  };

  ChannelOrder order;
  Paths paths = Paths::kShortest;
  std::optional<TreeShape> tree;
  std::vector<SwitchIndex> highest_first;  // empty unless `order` is up*/down*
  std::vector<Turn> turns_by_merit;        // the useful ones, if `order` came from add_turns()

  static Strategy up_down(const Network& network, std::vector<SwitchIndex> highest_first, Paths paths) {
    return {ChannelOrder::up_down(network, highest_first), paths, std::nullopt, std::move(highest_first)};
  }
  static Strategy for_tree(const Network& network, TreeShape shape, SwitchIndex root = kNoSwitch) {
    Strategy strategy = up_down(network, hang_from_a_leaf(network, shape, root), Paths::kShortest);
    strategy.tree = std::move(shape);
    return strategy;
  }
};

struct Balanced {
  LftBuilder lfts;
  std::vector<Loads> loads;  // by offset in the LMC range: each offset is balanced on its own
};

// The price of a hop under a strategy.
float hop_price(const Strategy& strategy);

// Routes more LIDs around the traffic that is there, in the order given. It is quickest if those of one
// switch stand together.
bool route_more(Balanced& balanced, const Network& network, const Strategy& strategy,
                std::span<const Destination> destinations, const std::stop_token& stop);

// Gives each host in turn its best routes against all the others' traffic, round after round, until
// little moves or a budget is spent. The budget counts work and not time, so that results are repeatable.
void refine(Balanced& balanced, const Network& network, const Strategy& strategy,
            const std::stop_token& stop);

// The loads of the routes to all LIDs but `skipped`. Those that do not arrive are left out.
// Incomplete if stopped.
std::vector<Loads> count_loads(const Network& network, const LftBuilder& lfts, const std::stop_token& stop,
                               std::span<const Destination> skipped = {});

}  // namespace ibsmd::routing
