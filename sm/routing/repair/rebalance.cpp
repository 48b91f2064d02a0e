#include "sm/routing/repair/rebalance.hpp"

#include <algorithm>
#include <numeric>

#include "sm/routing/engines/estimates.hpp"
#include "sm/routing/proof.hpp"

namespace ibsmd::routing {
namespace {

// Moving routes reorders packets, so a smaller gain is not worth it.
constexpr double kLeastShareGain = 1.01;
constexpr double kLeastRelief = 1.08;

Balance balance_of(const Routes& routes, const std::stop_token& stop) {
  const Network& network = *routes.repair_state->network;
  const LftBuilder lfts(*routes.graph, routes.tables);
  Balance balance{estimate_share(network, lfts, Pattern::kRandom, stop),
                  estimate_share(network, lfts, Pattern::kShift, stop)};
  const Loads loads = count_loads(network, lfts, stop).front();
  for (const ChannelId id : network.channels())
    balance.busiest_link =
        std::max<double>(balance.busiest_link, static_cast<float>(loads[id]) * network[id].slowness);
  return balance;
}

bool is_clearly_better(const Balance& one, const Balance& other) {
  return one.random_share > kLeastShareGain * other.random_share ||
         one.shift_share > kLeastShareGain * other.shift_share ||
         kLeastRelief * one.busiest_link < other.busiest_link;
}

// By block: the number of switches at which it differs.
std::vector<std::size_t> count_differences(const Routes& one, const Routes& other) {
  std::vector<std::size_t> counts(table_length(*one.graph) / kLidsPerBlock);
  for (SwitchIndex at = 0; at < one.tables.size(); ++at) {
    for (const std::uint32_t block : changed_blocks(*one.tables[at], *other.tables[at])) ++counts[block];
  }
  return counts;
}

class Step {
 public:
  Step(const Routes& routes, const Routes& goal)
      : state_(*routes.repair_state),
        network_(*state_.network),
        goal_(*goal.graph, goal.tables),
        balanced_{LftBuilder(*routes.graph, routes.tables), state_.loads} {}

  // False if none of its LIDs can move yet.
  bool move_block(std::size_t block) {
    bool has_moved = false;
    for (const Destination& destination : network_.destinations()) {
      if (destination.lid.value / kLidsPerBlock == block) has_moved |= move(destination);
    }
    return has_moved;
  }

  Plan plan() && { return {state_.strategy, std::move(balanced_), state_.scope.all_traffic}; }

 private:
  // Only routes that keep to the present order are sure to be safe beside those that stay.
  bool move(const Destination& destination) {
    balanced_.lfts.read_arriving(network_, destination, old_);
    goal_.read(network_, destination, new_);
    const auto turns_legally = [&](ChannelId id) {
      return id == kNoChannel || state_.multicast.order.allows(id, new_[network_[id].to]);
    };
    if (old_ == new_ || !std::ranges::all_of(new_, turns_legally)) return false;
    balanced_.lfts.write(network_, destination, new_);
    if (destination.is_host) {
      balanced_.loads[destination.offset].remove(network_, old_);
      balanced_.loads[destination.offset].add(network_, new_);
    }
    return true;
  }

  const RepairState& state_;
  const Network& network_;
  LftBuilder goal_;
  Balanced balanced_;
  Tree old_;
  Tree new_;
};

}  // namespace

std::optional<Improvement> find_improvement(const Routes& routes, const std::stop_token& stop) {
  if (!routes.repair_state || routes.repair_state->is_fresh || routes.vls > 1) return std::nullopt;
  // With these as its previous tables, route() shares those that it makes again.
  const auto tables = std::make_shared<const Routes>(Routes{routes.graph, routes.tables});
  const std::shared_ptr<const Routes> fresh =
      route(routes.graph, routes.repair_state->options, tables, stop).routes;
  if (!fresh || fresh->vls > 1 || fresh->tables == routes.tables) return std::nullopt;
  if (!fresh->repair_state->turns && routes.repair_state->turns) return std::nullopt;

  const Improvement found{fresh, balance_of(routes, stop), balance_of(*fresh, stop)};
  const bool proves_more = fresh->repair_state->scope.all_traffic && !routes.repair_state->scope.all_traffic;
  return proves_more || is_clearly_better(found.after, found.before) ? std::optional(found) : std::nullopt;
}

std::shared_ptr<const Routes> step_towards(const Routes& routes, const std::shared_ptr<const Routes>& goal,
                                           std::size_t blocks, const std::stop_token& stop) {
  const std::vector<std::size_t> differences = count_differences(routes, *goal);
  if (std::reduce(differences.begin(), differences.end()) <= blocks) return goal;

  Step step(routes, *goal);
  std::size_t moved = 0;
  for (std::size_t block = 0; block < differences.size() && moved < blocks && !stop.stop_requested();
       ++block) {
    if (differences[block] != 0 && step.move_block(block)) moved += differences[block];
  }
  if (moved == 0) return goal;

  const RepairState& state = *routes.repair_state;
  Plan plan = std::move(step).plan();
  Routes mixed{routes.graph, plan.balanced.lfts.tables(), routes.engine, routes.topology};
  const Outcome outcome =
      prove({*routes.graph, *state.network, state.options, stop}, std::move(plan), std::move(mixed),
            {.network = state.network,
             .uncounted_hosts = state.uncounted_hosts,
             .planned_sources = state.planned_sources},
            &routes);
  return outcome.routes ? outcome.routes : goal;
}

}  // namespace ibsmd::routing
