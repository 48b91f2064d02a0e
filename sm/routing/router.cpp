#include "sm/routing/router.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "sm/routing/repair/repair.hpp"
#include "sm/routing/topology.hpp"

namespace ibsmd::routing {
namespace {

std::string fault_in(const Graph& graph, const Network& network) {
  if (distances_from(network, 0).nearest_first.size() < graph.switches.size()) {
    return "the switches are not all connected";
  }
  std::vector<bool> is_taken(std::min(graph.top_lid, kLastUnicastLid).value + 1);
  for (const Destination& each : network.destinations()) {
    if (each.lid.value >= is_taken.size()) return fmt::format("LID {} is above the top LID", each.lid);
    if (is_taken[each.lid.value]) return fmt::format("two ports hold LID {}", each.lid);
    is_taken[each.lid.value] = true;
  }
  return {};
}

// A strategy suits the hosts that it was chosen for. When a cluster is switched on, it knew only a few.
bool is_outgrown(const RepairState& repair_state, const Network& network) {
  constexpr std::size_t kFewSwitches = 4;
  return network.sources().size() > 2 * repair_state.planned_sources + kFewSwitches;
}

// Repairs are greedy, so many in a row can drift away from the best balance. Once they have made the fabric
// this much more crowded, they are compared with fresh routes, and replaced if those are this much better.
constexpr double kWorthComparing = 1.08;
constexpr double kWorthRerouting = 1.02;

bool may_have_decayed(const RepairState& repair_state) {
  return repair_state.loads.front().crowding() > kWorthComparing * repair_state.proven_crowding;
}

// Verified routes that are still open to amendment.
struct Result {
  Routes routes;
  RepairState repair_state;
};

std::shared_ptr<const Routes> seal(Result result) {
  result.routes.repair_state = std::make_shared<const RepairState>(std::move(result.repair_state));
  return std::make_shared<const Routes>(std::move(result.routes));
}

class Router {
 public:
  Router(const std::shared_ptr<const Graph>& graph, const Options& options,
         const std::shared_ptr<const Routes>& previous, const std::stop_token& stop)
      : graph_(graph),
        previous_(previous),
        network_(std::make_shared<const Network>(*graph)),
        job_{*graph, *network_, options, stop} {}

  Outcome run() {
    if (std::string fault = fault_in(*graph_, *network_); !fault.empty())
      return {nullptr, {std::move(fault)}};
    Outcome outcome = best_outcome();
    if (job_.stop.stop_requested()) return {nullptr, {"routing was stopped"}};
    return outcome;
  }

 private:
  Outcome best_outcome() {
    std::optional<Result> repaired = try_repair();
    std::vector<std::string> repair_warnings = std::exchange(warnings_, {});
    if (repaired && !has_gains_ && !(has_losses_ && may_have_decayed(repaired->repair_state)))
      return {seal(std::move(*repaired)), repair_warnings, true};

    std::optional<Result> fresh = try_engines();
    if (repaired && (!fresh || share_of(*fresh) < kWorthRerouting * share_of(*repaired))) {
      repaired->repair_state.proven_crowding = repaired->repair_state.loads.front().crowding();
      return {seal(std::move(*repaired)), repair_warnings, true};
    }
    return {fresh ? seal(std::move(*fresh)) : nullptr, std::move(warnings_)};
  }

  double share_of(const Result& result) const {
    return estimate_share(*network_, LftBuilder(*graph_, result.routes.tables));
  }

  std::optional<Result> try_engines() {
    for (const Engine* engine : engines()) {
      if (job_.stop.stop_requested()) break;
      if (std::optional<Result> result = try_engine(*engine)) return result;
    }
    return std::nullopt;
  }

  std::vector<const Engine*> engines() const {
    const std::vector<std::string>& names = job_.options.engines;
    std::vector<const Engine*> found;
    for (const std::string& name : names) {
      if (const Engine* engine = find_engine(name)) found.push_back(engine);
    }
    const Engine* fallback = find_engine(kAutoEngine);
    if (std::ranges::count(names, kNoFallback) == 0 && std::ranges::count(found, fallback) == 0)
      found.push_back(fallback);
    return found;
  }

  std::optional<Result> try_engine(const Engine& engine) {
    Attempt attempt = engine.route(job_);
    std::string problem;
    if (Plan* plan = std::get_if<Plan>(&attempt)) {
      const std::optional<TreeShape>& tree = plan->strategy.tree;
      Routes routes{.engine = std::string(engine.name),
                    .topology = describe_topology(*network_, tree ? tree : recognise_tree(*network_))};
      RepairState repair_state{.planned_sources = network_->sources().size(),
                               .proven_crowding = plan->balanced.loads.front().crowding()};
      if (auto accepted =
              judge(std::move(*plan), std::move(routes), std::move(repair_state), nullptr, problem))
        return accepted;
    } else {
      problem = std::get<Refusal>(attempt).reason;
    }
    warnings_.push_back(fmt::format("routing engine {} was not used: {}", engine.name, problem));
    return std::nullopt;
  }

  std::optional<Result> try_repair() {
    if (!previous_ || !previous_->repair_state) return std::nullopt;
    const RepairState& last = *previous_->repair_state;
    if (last.options != job_.options || is_outgrown(last, *network_)) return std::nullopt;

    // What comes back gets its old routes back: the repair starts again from before the losses.
    std::shared_ptr<const Routes> base = previous_;
    Change change(*base->graph, *last.network, *graph_, *network_);
    if (change.has_gains && last.baseline) {
      Change since_losses(*last.baseline->graph, *last.baseline->repair_state->network, *graph_, *network_);
      if (!since_losses.has_gains || since_losses.gained.size() < change.gained.size()) {
        base = last.baseline;
        change = std::move(since_losses);
      }
    }
    std::optional<Repair> repaired = repair(job_, *base, change);
    if (!repaired) return std::nullopt;
    has_gains_ = change.has_gains;
    has_losses_ = change.has_losses;

    RepairState repair_state{.uncounted_hosts = repaired->uncounted_hosts,
                             .baseline = base->repair_state->baseline,
                             .planned_sources = base->repair_state->planned_sources,
                             .proven_crowding = base->repair_state->proven_crowding};
    // Hosts that come and go change the crowding, but must not cause other routes to move.
    if (!change.has_losses) {
      const double before = base->repair_state->loads.front().crowding();
      repair_state.proven_crowding += repaired->plan.balanced.loads.front().crowding() - before;
    }
    if (!repair_state.baseline && change.has_losses) repair_state.baseline = base;
    std::string problem;
    return judge(std::move(repaired->plan), {.engine = base->engine, .topology = base->topology},
                 std::move(repair_state), base.get(), problem);
  }

  // Completes `routes` and `repair_state` from the plan, if the verifier accepts it. Nothing else makes new
  // routes.
  std::optional<Result> judge(Plan plan, Routes routes, RepairState repair_state, const Routes* base,
                              std::string& problem) {
    routes.graph = graph_;
    routes.tables = plan.balanced.lfts.tables();
    routes.vls = plan.layers.vls;
    routes.levels = std::move(plan.layers.levels);
    share_equal_tables(routes.tables);

    repair_state.scope = {plan.covers_all_traffic, job_.options.manager};
    const bool builds_on_base =
        base != nullptr && base->repair_state->turns && repair_state.scope.all_traffic;
    const Verdict verdict = builds_on_base
                                ? verify_change(routes, *base, *base->repair_state->turns, job_.stop)
                                : verify(routes, repair_state.scope, job_.stop);
    const bool is_allowed = verdict.kind == Verdict::Kind::kCreditLoop && job_.options.allow_credit_loops &&
                            !plan.covers_all_traffic && plan.strategy.order.is_unrestricted();
    if (is_allowed) {
      warnings_.push_back(
          fmt::format("the routes of {} can deadlock, which is allowed: {}", routes.engine, verdict.problem));
    } else if (!verdict.is_sound()) {
      problem = verdict.problem;
      return std::nullopt;
    }
    repair_state.options = job_.options;
    repair_state.network = network_;
    repair_state.strategy = std::move(plan.strategy);
    repair_state.loads = std::move(plan.balanced.loads);
    repair_state.turns = verdict.turns;
    return Result{std::move(routes), std::move(repair_state)};
  }

  void share_equal_tables(std::vector<SharedTable>& tables) const {
    if (!previous_) return;
    const std::vector<SwitchIndex> old_switch = match_switches(*graph_, *previous_->graph);
    for (const SwitchIndex at : network_->switches()) {
      if (old_switch[at] == kNoSwitch) continue;
      const SharedTable& old = previous_->tables[old_switch[at]];
      if (old && old != tables[at] && *old == *tables[at]) tables[at] = old;
    }
  }

  const std::shared_ptr<const Graph>& graph_;
  const std::shared_ptr<const Routes>& previous_;
  std::shared_ptr<const Network> network_;
  Job job_;
  std::vector<std::string> warnings_;
  bool has_gains_ = false;   // the repair had new cables to use, which fresh routes might use better
  bool has_losses_ = false;  // the repair had cables to route round
};

}  // namespace

Outcome route(const std::shared_ptr<const Graph>& graph, const Options& options,
              const std::shared_ptr<const Routes>& previous, const std::stop_token& stop) {
  if (EngineCheck check = check_engines(options.engines); !check.error.empty())
    return {nullptr, {std::move(check.error)}};
  if (previous && *previous->graph == *graph) {
    if (previous->repair_state ? previous->repair_state->options == options : graph->switches.empty())
      return {previous, {}, true};
  }
  if (graph->switches.empty()) {
    return {std::make_shared<const Routes>(
        Routes{graph, {}, std::string(kAutoEngine), "fabric without switches"})};
  }
  return Router(graph, options, previous, stop).run();
}

}  // namespace ibsmd::routing
