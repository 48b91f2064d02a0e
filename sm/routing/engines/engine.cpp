#include "sm/routing/engines/engine.hpp"

namespace ibsmd::routing {

Attempt follow(const Job& job, Strategy strategy) {
  std::optional<Balanced> balanced = route_everything(job.graph, job.network, strategy, job.stop);
  if (!balanced) return Refusal{"its rules leave a pair of switches with no path"};
  refine(*balanced, job.network, strategy, job.stop);
  const bool is_restricted = !strategy.order.is_unrestricted();
  return Plan{std::move(strategy), std::move(*balanced), is_restricted};
}

}  // namespace ibsmd::routing
