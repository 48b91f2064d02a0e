#include "sm/routing/router.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "sm/routing/proof.hpp"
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
    Outcome outcome = try_repair();
    if (!outcome.routes) outcome = try_engines();
    if (job_.stop.stop_requested()) return {nullptr, {"routing was stopped"}};
    return outcome;
  }

 private:
  Outcome try_engines() {
    std::vector<std::string> refusals;
    for (const Engine* engine : engines()) {
      if (job_.stop.stop_requested()) break;
      Outcome outcome = try_engine(*engine);
      if (outcome.routes) {
        outcome.warnings.insert(outcome.warnings.begin(), refusals.begin(), refusals.end());
        return outcome;
      }
      refusals.push_back(
          fmt::format("routing engine {} was not used: {}", engine->name, outcome.warnings.front()));
    }
    return {nullptr, std::move(refusals)};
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

  Outcome try_engine(const Engine& engine) {
    Attempt attempt = engine.route(job_);
    Plan* const plan = std::get_if<Plan>(&attempt);
    if (plan == nullptr) return {nullptr, {std::get<Refusal>(attempt).reason}};
    const std::optional<TreeShape>& tree = plan->strategy.tree;
    Routes routes{graph_, tables_of(*plan), std::string(engine.name),
                  describe_topology(*network_, tree ? tree : recognise_tree(*network_))};
    return prove(job_, std::move(*plan), std::move(routes),
                 {.network = network_, .planned_sources = network_->sources().size(), .is_fresh = true},
                 nullptr);
  }

  Outcome try_repair() {
    if (!previous_ || !previous_->repair_state) return {};
    const RepairState& last = *previous_->repair_state;
    if (last.options != job_.options || is_outgrown(last, *network_)) return {};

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
    if (!repaired) return {};

    const RepairState& before = *base->repair_state;
    RepairState state{.network = network_,
                      .uncounted_hosts = repaired->uncounted_hosts,
                      .baseline = !before.baseline && change.has_losses ? base : before.baseline,
                      .planned_sources = before.planned_sources,
                      .is_fresh = before.is_fresh && *base->graph == *graph_};
    Routes routes{graph_, tables_of(repaired->plan), base->engine, base->topology};
    return prove(job_, std::move(repaired->plan), std::move(routes), std::move(state), base.get());
  }

  // Those that equal the previous ones are shared with them.
  std::vector<SharedTable> tables_of(const Plan& plan) const {
    std::vector<SharedTable> tables = plan.balanced.lfts.tables();
    if (!previous_) return tables;
    const std::vector<SwitchIndex> old_switch = match_switches(*graph_, *previous_->graph);
    for (const SwitchIndex at : network_->switches()) {
      if (old_switch[at] == kNoSwitch) continue;
      const SharedTable& old = previous_->tables[old_switch[at]];
      if (old && old != tables[at] && *old == *tables[at]) tables[at] = old;
    }
    return tables;
  }

  const std::shared_ptr<const Graph>& graph_;
  const std::shared_ptr<const Routes>& previous_;
  std::shared_ptr<const Network> network_;
  Job job_;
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
