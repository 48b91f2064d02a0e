#include <algorithm>

#include <fmt/core.h>

#include "sm/routing/engines/estimates.hpp"
#include "sm/routing/engines/turn_choice.hpp"
#include "sm/routing/repair/repair_state.hpp"
#include "sm/routing/repair/route_repairer.hpp"
#include "sm/routing/router.hpp"
#include "sm/routing/stale_entries.hpp"

namespace ibsmd::routing {
namespace {

using Kind = Verdict::Kind;

// Tables that lack more than this share of their entries were made for another fabric, or never finished.
constexpr double kMostMendedShare = 0.5;

// The switches from which the tables do not deliver to a destination.
std::vector<SwitchIndex> lost_switches(const Network& network, const LftBuilder& lfts,
                                       const Destination& destination) {
  Tree tree;
  lfts.read_arriving(network, destination, tree);
  std::vector<SwitchIndex> lost;
  std::ranges::copy_if(network.switches(), std::back_inserter(lost),
                       [&](SwitchIndex at) { return at != destination.home && tree[at] == kNoChannel; });
  return lost;
}

class Adopter {
 public:
  Adopter(const Routes& fresh, std::vector<SharedTable> tables, Maker maker, const std::stop_token& stop)
      : fresh_(fresh),
        maker_(maker),
        own_(*fresh.repair_state),
        network_(*own_.network),
        stop_(stop),
        balanced_{LftBuilder(*fresh.graph, std::move(tables))} {}

  std::size_t mended_lids() const { return mended_lids_; }
  const LftBuilder& lfts() const { return balanced_.lfts; }

  Outcome run() {
    cut_loops();
    Scope scope;
    Verdict verdict = judge(scope);
    const bool is_incomplete = verdict.kind == Kind::kUnreachable || verdict.kind == Kind::kForwardingLoop;
    if (is_incomplete || has_avoided_trunk(*fresh_.graph) ||
        (maker_ == Maker::kIbsmd && !scope.all_traffic)) {
      if (!mend()) return {nullptr, {"the switches' tables were not kept: too many routes are missing"}};
      verdict = judge(scope);
    }
    if (!verdict.is_sound()) return {nullptr, {"the switches' tables were not kept: " + verdict.problem}};

    std::optional<MulticastRoom> room = find_multicast_room(network_, *verdict.turns, own_.multicast.order);
    if (!room) return {nullptr, {fmt::format("the switches' tables were not kept: {}", kNoRoomForMulticast)}};

    Routes routes{fresh_.graph, lfts().tables(), std::string(kAdopted), fresh_.topology};
    Turns turns = *verdict.turns;
    confine_stale_entries(network_, room->order, routes, turns);
    routes.repair_state = std::make_shared<const RepairState>(
        RepairState{.options = own_.options,
                    .network = own_.network,
                    .strategy = strategy_for(*verdict.turns, room->backbone),
                    .loads = count_loads(network_, lfts(), stop_),
                    .scope = scope,
                    .turns = std::make_shared<const Turns>(std::move(turns)),
                    .multicast = std::move(*room),
                    .planned_sources = own_.planned_sources});
    Outcome outcome{std::make_shared<const Routes>(std::move(routes)), {}, true};
    if (mended_lids_ > 0)
      outcome.warnings.push_back(fmt::format("mended the switches' routes to {} LIDs", mended_lids_));
    return outcome;
  }

 private:
  // Sets `scope` to the widest in which the tables are sound, if any.
  Verdict judge(Scope& scope) const {
    const Routes routes{fresh_.graph, lfts().tables()};
    scope = {true, own_.options.manager};
    if (Verdict verdict = verify(routes, scope, stop_); verdict.is_sound()) return verdict;
    scope.all_traffic = false;
    return verify(routes, scope, stop_);
  }

  // The proof may leave out routes that start at a switch, and never looks at LIDs that nobody holds.
  void cut_loops() {
    for (Lid lid{1}; lid <= fresh_.graph->top_lid && !stop_.stop_requested(); lid = lid + 1)
      balanced_.lfts.cut_loops(network_, lid);
  }

  bool mend() {
    const auto destinations = network_.destinations();
    const auto manager = std::ranges::find(destinations, own_.options.manager, &Destination::lid);
    // A table with no way to the manager is no engine's work, so no gap in it is meant.
    const std::vector<SwitchIndex> damaged = manager != destinations.end()
                                                 ? lost_switches(network_, lfts(), *manager)
                                                 : std::vector<SwitchIndex>();
    const auto sends_to_all = [&](SwitchIndex at) {
      return maker_ == Maker::kIbsmd || network_.hosts_on(at) > 0 ||
             (manager != destinations.end() && at == manager->home) ||
             std::ranges::binary_search(damaged, at);
    };
    balanced_.loads = count_loads(network_, lfts(), stop_);
    RouteRepairer repairer(network_, own_.strategy, balanced_);
    const std::size_t entries = destinations.size() * fresh_.graph->switches.size();
    std::size_t lost_entries = 0;
    for (const Destination& destination : destinations) {
      if (stop_.stop_requested()) return false;
      const std::vector<SwitchIndex> lost = lost_switches(network_, lfts(), destination);
      const bool is_needed_by_all =
          manager == destinations.end() ? destination.is_host : destination.lid == manager->lid;
      const bool must_mend = is_needed_by_all ? !lost.empty() : std::ranges::any_of(lost, sends_to_all);
      if (!must_mend && lfts().port(destination.home, destination.lid) == destination.port) continue;
      ++mended_lids_;
      lost_entries += std::max<std::size_t>(lost.size(), 1);
      if (static_cast<double>(lost_entries) > kMostMendedShare * static_cast<double>(entries)) return false;
      balanced_.lfts.set(destination.home, destination.lid, destination.port);
      if (!repairer.mend(destination, lost)) return false;
    }
    return true;
  }

  // The rules for later repairs, which move the least if they allow every turn that is in use.
  Strategy strategy_for(const Turns& turns, const SpanningTree& backbone) const {
    const Strategy& own = own_.strategy;
    const bool is_restricted = !own.order.is_unrestricted();
    if (own.tree) return is_restricted ? own : Strategy::for_tree(network_, *own.tree);
    if (is_restricted && allows_all(network_, own.order, turns)) return own;
    std::vector<Turn> used;
    for_each_turn(network_, with_backbone(network_, turns, backbone),
                  [&](Turn turn) { used.push_back(turn); });
    const Job job{*fresh_.graph, network_, own_.options, stop_};
    return add_turns(job, std::move(used)).value_or(own);
  }

  const Routes& fresh_;
  Maker maker_;
  const RepairState& own_;
  const Network& network_;
  const std::stop_token& stop_;
  Balanced balanced_;
  std::size_t mended_lids_ = 0;
};

}  // namespace

Adoption adopt(const std::shared_ptr<const Graph>& graph, const Options& options,
               std::vector<SharedTable> tables, const std::stop_token& stop, Maker maker) {
  tables.resize(graph->switches.size());
  // With these as its previous tables, route() shares those that it makes again instead of keeping two
  // copies.
  const auto found = tables.empty() ? nullptr : std::make_shared<const Routes>(Routes{graph, tables});
  Adoption adoption{.fresh = route(graph, options, found, stop)};
  const std::shared_ptr<const Routes>& fresh = adoption.fresh.routes;
  if (!fresh || !fresh->repair_state) {
    adoption.adopted = adoption.fresh;
    return adoption;
  }
  const Network& network = *fresh->repair_state->network;
  adoption.fresh_share = estimate_share(network, LftBuilder(*graph, fresh->tables));

  const LftBuilder fitted(*graph, std::move(tables));
  if (std::ranges::equal(fitted.tables(), fresh->tables,
                         [](const auto& a, const auto& b) { return a == b || *a == *b; })) {
    adoption.adopted = {fresh, {}, true};
    adoption.adopted_share = adoption.fresh_share;
    return adoption;
  }
  Adopter adopter(*fresh, fitted.tables(), maker, stop);
  adoption.adopted = adopter.run();
  if (stop.stop_requested()) adoption.adopted = {nullptr, {"routing was stopped"}};
  if (adoption.adopted.routes) {
    adoption.mended_lids = adopter.mended_lids();
    adoption.adopted_share = estimate_share(network, adopter.lfts());
  }
  return adoption;
}

}  // namespace ibsmd::routing
