#include "sm/program/rebalancer.hpp"

#include "sm/routing/repair/repair_state.hpp"
#include "vendor/job.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;

// A fault in the middle of a step waits for the rest of it.
constexpr std::size_t kBlocksPerStep = 8192;
constexpr auto kPauseBetweenSteps = 100ms;
// A fabric that has lost the same cables as at a recent move has one that comes and goes. Left as they are,
// the repaired routes go back to the old ones with the fewest changes.
constexpr auto kPatienceWithFlapping = 10min;
constexpr std::size_t kMovesRemembered = 4;

}  // namespace

void Rebalancer::follow(const SharedRoutes& routes) {
  const SharedRoutes step = std::exchange(taken_, nullptr);
  const Duration quiet_time = context_.config.subnet.rebalance_after;
  const bool goes_on = std::exchange(quiet_time_, quiet_time) == quiet_time;
  if (goes_on && routes == routes_ && !step) return;
  if (goes_on && routes && routes == step) {
    routes_ = routes;
    return step_taken_.raise();
  }
  task_ = {};
  offered_ = nullptr;
  routes_ = routes;
  if (routes_ && routes_->repair_state && quiet_time_ != Duration()) task_ = rebalance();
}

Rebalancer::SharedRoutes Rebalancer::take_step(const routing::Graph& graph) {
  if (!offered_) return nullptr;
  taken_ = std::exchange(offered_, nullptr);
  return *taken_->graph == graph ? taken_ : nullptr;
}

TimePoint Rebalancer::earliest_start() const {
  TimePoint start = context_.reactor.now() + quiet_time_;
  const routing::RepairState& state = *routes_->repair_state;
  const bool lacks_cables = state.baseline && state.baseline->repair_state->network->channel_count() >
                                                  state.network->channel_count();
  for (const Move& move : last_moves_) {
    if (lacks_cables && *move.graph == *routes_->graph)
      start = std::max(start, move.time + kPatienceWithFlapping);
  }
  return start;
}

vendor::Task<> Rebalancer::rebalance() {
  co_await vendor::Delay(context_.reactor, earliest_start() - context_.reactor.now());
  std::optional<routing::Improvement> found;
  const auto compare = [&](const std::stop_token& stop) { found = find_improvement(*routes_, stop); };
  vendor::Job comparison(context_.reactor, compare);
  co_await comparison.finished();
  if (!found) co_return;

  context_.log.info(
      "moving to better balanced routes: the bandwidth share goes from {:.3f} to {:.3f} for random traffic "
      "and from {:.3f} to {:.3f} for shifts, and the busiest link from {:.0f} to {:.0f} host pairs",
      found->before.random_share, found->after.random_share, found->before.shift_share,
      found->after.shift_share, found->before.busiest_link, found->after.busiest_link);
  while (routes_ != found->routes) {
    SharedRoutes step;
    const auto plan = [&](const std::stop_token& stop) {
      step = step_towards(*routes_, found->routes, kBlocksPerStep, stop);
    };
    vendor::Job planning(context_.reactor, plan);
    co_await planning.finished();
    offered_ = std::move(step);
    co_await step_taken_.wait();
    if (routes_ != found->routes) co_await vendor::Delay(context_.reactor, kPauseBetweenSteps);
  }
  last_moves_.push_front({routes_->graph, context_.reactor.now()});
  if (last_moves_.size() > kMovesRemembered) last_moves_.pop_back();
}

}  // namespace ibsmd::sm
