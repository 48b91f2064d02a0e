#include "sm/routing/engines/engine.hpp"

#include <unordered_map>

namespace ibsmd::routing {
namespace {

// Each host takes the least used way, so hosts that follow each other here get different ones.
std::vector<Destination> in_routing_order(const Job& job) {
  const std::vector<Guid>& order = job.options.order;
  std::vector<Destination> destinations(job.network.destinations().begin(), job.network.destinations().end());
  if (order.empty()) return destinations;
  std::unordered_map<Guid, std::size_t> turn_by_guid;
  for (std::size_t turn = 0; turn < order.size(); ++turn) turn_by_guid.emplace(order[turn], turn);
  std::vector<std::size_t> turn_by_lid(table_length(job.graph), order.size());
  for (const Endpoint& host : job.graph.endpoints) {
    if (const auto found = turn_by_guid.find(host.guid); found != turn_by_guid.end())
      turn_by_lid[host.lid.value] = found->second;
  }
  std::ranges::stable_sort(
      destinations, {}, [&](const Destination& each) { return turn_by_lid[each.lid.value - each.offset]; });
  return destinations;
}

}  // namespace

std::optional<Balanced> route_everything(const Job& job, const Strategy& strategy) {
  Balanced balanced{LftBuilder(job.graph), std::vector(job.network.offset_count(), Loads(job.network))};
  if (!route_more(balanced, job.network, strategy, in_routing_order(job), job.stop)) return std::nullopt;
  return balanced;
}

Attempt follow(const Job& job, Strategy strategy) {
  std::optional<Balanced> balanced = route_everything(job, strategy);
  if (!balanced) return Refusal{"its rules leave a pair of switches with no path"};
  refine(*balanced, job.network, strategy, job.stop);
  const bool is_restricted = !strategy.order.is_unrestricted();
  return Plan{std::move(strategy), std::move(*balanced), is_restricted};
}

}  // namespace ibsmd::routing
