#include "sm/routing/proof.hpp"

#include <utility>

#include <fmt/core.h>

#include "sm/routing/stale_entries.hpp"

namespace ibsmd::routing {
namespace {

Verdict verify_with_multicast(const Job& job, Routes& routes, RepairState& state, const Routes* base) {
  const bool builds_on_base =
      base != nullptr && base->vls == 1 && base->repair_state->turns && state.scope.all_traffic;
  Verdict unicast = builds_on_base ? verify_change(routes, *base, *base->repair_state->turns, job.stop)
                                   : verify(routes, state.scope, job.stop);
  if (!unicast.is_sound()) return unicast;
  std::optional<MulticastRoom> room =
      multicast_room_within(job.network, *unicast.turns, state.strategy.order);
  if (!room) {
    // Turns that only the old routes made must not take room from multicast.
    if (builds_on_base) return verify_with_multicast(job, routes, state, nullptr);
    room = find_multicast_room(job.network, *unicast.turns, state.strategy.order);
  }
  if (!room) return {Verdict::Kind::kCreditLoop, std::string(kNoRoomForMulticast)};
  state.multicast = std::move(*room);
  Turns turns = *std::exchange(unicast.turns, nullptr);
  confine_stale_entries(job.network, state.multicast.order, routes, turns);
  Verdict all = judge_turns(job.graph, with_backbone(job.network, turns, state.multicast.backbone));
  if (all.is_sound()) all.turns = std::make_shared<const Turns>(std::move(turns));
  return all;
}

}  // namespace

Outcome prove(const Job& job, Plan plan, Routes routes, RepairState state, const Routes* base) {
  routes.vls = plan.layers.vls;
  routes.levels = std::move(plan.layers.levels);
  state.options = job.options;
  state.strategy = std::move(plan.strategy);
  state.loads = std::move(plan.balanced.loads);
  state.scope = {plan.covers_all_traffic, job.options.manager};

  Outcome outcome{.is_repair = base != nullptr};
  const Verdict verdict = verify_with_multicast(job, routes, state, base);
  if (verdict.kind == Verdict::Kind::kCreditLoop && job.options.allow_credit_loops &&
      !plan.covers_all_traffic && state.strategy.order.is_unrestricted()) {
    outcome.warnings = {
        fmt::format("the routes of {} can deadlock, which is allowed: {}", routes.engine, verdict.problem)};
    state.multicast = MulticastRoom::anywhere(job.network);
  } else if (!verdict.is_sound()) {
    return {nullptr, {verdict.problem}};
  }
  state.turns = verdict.turns;
  routes.repair_state = std::make_shared<const RepairState>(std::move(state));
  outcome.routes = std::make_shared<const Routes>(std::move(routes));
  return outcome;
}

}  // namespace ibsmd::routing
