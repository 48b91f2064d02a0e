// The engines that take shortest paths and forbid no turn, so that only the verifier stands between them
// and a credit loop.

#include "sm/routing/engines/engine.hpp"

namespace ibsmd::routing {

Attempt route_min_hop(const Job& job) {
  return follow(job, {ChannelOrder::unrestricted(job.network), Strategy::Paths::kShortest,
                      recognise_tree(job.network)});
}

Attempt route_dimension_order(const Job& job) {
  return follow(job, {ChannelOrder::unrestricted(job.network), Strategy::Paths::kLowestPort});
}

}  // namespace ibsmd::routing
