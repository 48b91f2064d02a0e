#include "sm/routing/engines/engine.hpp"
#include "sm/routing/engines/estimates.hpp"
#include "sm/routing/engines/turn_choice.hpp"
#include "sm/routing/spanning_tree.hpp"

namespace ibsmd::routing {
namespace {

using Paths = Strategy::Paths;

// Beyond this many channels examined, a search for each LID takes more than a second or so.
constexpr std::size_t kMostWorkForDetours = 100'000'000;

// No one way of forbidding turns is best everywhere: a torus or dragonfly does best with the turns of
// dimension order, and an irregular fabric with up*/down*, which is also sure to connect every pair.
std::vector<Strategy> mesh_strategies(const Job& job) {
  const Network& network = job.network;
  const bool can_search = network.destinations().size() * network.channel_count() <= kMostWorkForDetours;
  const Paths paths = can_search ? Paths::kAny : Paths::kShortest;
  std::vector<Strategy> strategies;
  strategies.push_back(Strategy::up_down(network, quietest_last(job), paths));
  if (!can_search) return strategies;
  if (auto added = add_turns(job, turns_kept_for_multicast(network))) strategies.push_back(std::move(*added));
  return strategies;
}

Attempt route_mesh(const Job& job) {
  std::optional<Plan> best;
  double best_share = 0;
  for (Strategy& strategy : mesh_strategies(job)) {
    std::optional<Balanced> balanced = route_everything(job, strategy);
    if (!balanced) continue;
    if (const double share = estimate_share(job.network, balanced->lfts); share > best_share) {
      best_share = share;
      best = Plan{std::move(strategy), std::move(*balanced)};
    }
  }
  if (!best) return Refusal{"it found no routes"};
  refine(best->balanced, job.network, best->strategy, job.stop);
  return std::move(*best);
}

}  // namespace

Attempt route_auto(const Job& job) {
  std::optional<TreeShape> tree = recognise_tree(job.network);
  return tree ? follow(job, Strategy::for_tree(job.network, std::move(*tree))) : route_mesh(job);
}

}  // namespace ibsmd::routing
