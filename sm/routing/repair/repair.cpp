#include "sm/routing/repair/repair.hpp"

#include <algorithm>
#include <bitset>
#include <map>

#include "sm/routing/engines/layers.hpp"
#include "sm/routing/engines/turn_choice.hpp"
#include "sm/routing/repair/growth.hpp"
#include "sm/routing/repair/route_repairer.hpp"

namespace ibsmd::routing {
namespace {

// The loads are counted again once more than one host in this many has come or gone.
constexpr std::int32_t kHostsPerUncounted = 50;

using Ports = std::bitset<256>;

class Repairer {
 public:
  Repairer(const Job& job, const Routes& base, const Change& change, std::span<const SwitchIndex> grown = {})
      : job_(job),
        network_(job.network),
        base_(base),
        repair_state_(*base.repair_state),
        old_network_(*repair_state_.network),
        change_(change),
        grown_(grown),
        by_lid_(table_length(job.graph)) {
    for (const Destination& each : network_.destinations()) by_lid_[each.lid.value] = &each;
    for (const Destination& each : change.arrived) by_lid_[each.lid.value] = nullptr;
  }

  // The old strategy, with as little altered as keeps every pair connected.
  Strategy carried_strategy() const {
    const Strategy& old = repair_state_.strategy;
    std::vector<SwitchIndex> highest_first;
    for (const SwitchIndex at : old.highest_first) {
      if (change_.new_switch[at] != kNoSwitch) highest_first.push_back(change_.new_switch[at]);
    }
    if (old.order.is_unrestricted()) return {ChannelOrder::unrestricted(network_), old.paths, carried_tree()};
    if (highest_first.empty()) {
      return {.order = old.order.renumbered(change_.new_channel),
              .paths = old.paths,
              .turns_by_merit = carried_turns()};
    }
    if (old.tree && change_.has_losses) {
      return Strategy::for_tree(network_, *carried_tree(), change_.new_switch[old.highest_first.front()]);
    }
    Strategy strategy = Strategy::up_down(network_, connected_order(network_, highest_first), old.paths);
    strategy.tree = carried_tree();
    return strategy;
  }

  std::vector<Turn> carried_turns() const {
    std::vector<Turn> turns;
    for (const auto [in, out] : repair_state_.strategy.turns_by_merit) {
      const Turn turn{change_.new_channel[in], change_.new_channel[out]};
      if (turn.in != kNoChannel && turn.out != kNoChannel) turns.push_back(turn);
    }
    return turns;
  }

  std::optional<Repair> run(Strategy strategy) const {
    Balanced balanced{LftBuilder(job_.graph, carried_tables()), carried_loads()};
    RouteRepairer repairer(network_, strategy, balanced);
    for (const auto& [lid, faulty] : find_faults(strategy.order, balanced.lfts)) {
      const Destination& destination = *by_lid_[lid.value];
      const std::span<const SwitchIndex> broken = repairer.upstream_of(destination, faulty);
      for (const SwitchIndex at : broken) unload(balanced.loads, change_.old_switch[at], destination);
      if (job_.stop.stop_requested() || !repairer.mend(destination, broken)) return std::nullopt;
    }

    std::int32_t uncounted = repair_state_.uncounted_hosts + hosts_changed();
    if (!grown_.empty() || uncounted * kHostsPerUncounted > network_.host_count()) {
      balanced.loads = count_loads(network_, balanced.lfts, job_.stop, change_.arrived);
      uncounted = 0;
    }
    if (!grown_.empty() && !route_from_grown(repairer)) return std::nullopt;
    if (!route_more(balanced, network_, strategy, change_.arrived, job_.stop)) return std::nullopt;

    Layers layers;
    if (strategy.order.is_unrestricted() && may_use_vls(base_.engine)) {
      Layering layering(job_, balanced.lfts);
      if (!layering.assign_all(carried_levels())) return std::nullopt;
      layers = layering.result();
    }
    return Repair{
        {std::move(strategy), std::move(balanced), repair_state_.scope.all_traffic, std::move(layers)},
        uncounted};
  }

 private:
  bool route_from_grown(RouteRepairer& repairer) const {
    return std::ranges::all_of(by_lid_, [&](const Destination* each) {
      return each == nullptr ||
             (!job_.stop.stop_requested() && repairer.rejoin(*each, repairer.upstream_of(*each, grown_)));
    });
  }

  std::optional<TreeShape> carried_tree() const {
    const std::optional<TreeShape>& old = repair_state_.strategy.tree;
    if (!old) return std::nullopt;
    TreeShape shape{{}, old->height};
    for (const SwitchIndex at : change_.old_switch) shape.levels.push_back(old->levels[at]);
    const bool may_have_new_leaves =
        job_.options.roots.empty() && std::ranges::any_of(change_.arrived, [&](const Destination& each) {
          return each.is_host && shape.levels[each.home] == TreeShape::kAside;
        });
    return may_have_new_leaves ? recognise_tree(network_).value_or(shape) : shape;
  }

  std::vector<SharedTable> carried_tables() const {
    std::vector<SharedTable> tables;
    tables.reserve(change_.old_switch.size());
    for (const SwitchIndex at : change_.old_switch)
      tables.push_back(at == kNoSwitch ? nullptr : base_.tables[at]);
    return tables;
  }

  std::vector<Sl> carried_levels() const {
    std::vector<Sl> levels;
    for (const SwitchIndex from : change_.old_switch) {
      for (const SwitchIndex to : change_.old_switch) levels.push_back(base_.service_level(from, to));
    }
    return levels;
  }

  std::vector<Loads> carried_loads() const {
    std::vector loads(std::max(network_.offset_count(), repair_state_.loads.size()), Loads(network_));
    for (std::size_t offset = 0; offset < repair_state_.loads.size(); ++offset) {
      for (const ChannelId old : old_network_.channels()) {
        const ChannelId id = change_.new_channel[old];
        if (id != kNoChannel) loads[offset][id] = repair_state_.loads[offset][old];
      }
    }
    for (const Destination& gone : change_.departed) {
      for (const SwitchIndex source : old_network_.sources()) unload(loads, source, gone);
    }
    return loads;
  }

  // Takes out the traffic that went from the hosts of one switch, by its old index, along their old route.
  void unload(std::vector<Loads>& loads, SwitchIndex source, const Destination& destination) const {
    if (source == kNoSwitch || !destination.is_host) return;
    const std::int32_t pairs = old_network_.hosts_on(source);
    for (SwitchIndex at = source; pairs > 0;) {
      const ChannelId old = old_network_.out_of(at, (*base_.tables[at])[destination.lid.value]);
      if (old == kNoChannel) return;
      if (change_.new_channel[old] != kNoChannel)
        loads[destination.offset][change_.new_channel[old]] -= pairs;
      at = old_network_[old].to;
    }
  }

  std::int32_t hosts_changed() const {
    const auto is_host = [](const Destination& each) { return each.is_host && each.offset == 0; };
    return static_cast<std::int32_t>(std::ranges::count_if(change_.arrived, is_host) +
                                     std::ranges::count_if(change_.departed, is_host));
  }

  template <class Visit>
  void for_each_kept_turn(Visit visit) const {
    if (!repair_state_.turns) return;
    for_each_turn(old_network_, *repair_state_.turns, [&](Turn old) {
      const Turn turn{change_.new_channel[old.in], change_.new_channel[old.out]};
      if (turn.in != kNoChannel && turn.out != kNoChannel) visit(turn);
    });
  }

  // By switch, the ports whose routes must all be chosen again.
  std::vector<Ports> faulty_ports() const {
    std::vector<Ports> ports(network_.switch_count());
    for (const SwitchIndex at : network_.switches()) {
      if (change_.old_switch[at] == kNoSwitch) continue;
      const auto& trunks = job_.graph.switches[at].trunks;
      const auto& old_trunks = base_.graph->switches[change_.old_switch[at]].trunks;
      for (std::size_t port = 0; port < std::max(trunks.size(), old_trunks.size()); ++port) {
        const bool is_or_was_trunk = (port < trunks.size() && trunks[port].peer != kNoSwitch) ||
                                     (port < old_trunks.size() && old_trunks[port].peer != kNoSwitch);
        ports[at][port] = is_or_was_trunk && network_.out_of(at, static_cast<PortNumber>(port)) == kNoChannel;
      }
    }
    for (const ChannelId id : change_.slowed) ports[network_[id].from].set(network_[id].port);
    // A port with a new cable may have had a host, whose entries are still there.
    for (const ChannelId id : change_.gained) ports[network_[id].from].set(network_[id].port);
    return ports;
  }

  // By LID, the switches whose entry uses a faulty port or makes a turn that `order` forbids.
  std::map<Lid, std::vector<SwitchIndex>> find_faults(const ChannelOrder& order, LftBuilder& lfts) const {
    const std::vector<Ports> faulty = faulty_ports();
    std::vector<Ports> suspect = faulty;
    if (change_.has_losses || change_.has_gains) {
      for_each_kept_turn([&](Turn turn) {
        if (!order.allows(turn.in, turn.out)) suspect[network_[turn.in].from].set(network_[turn.in].port);
      });
    }
    std::map<Lid, std::vector<SwitchIndex>> faults;
    for (const SwitchIndex at : network_.switches()) {
      if (suspect[at].none()) continue;
      for (std::size_t number = 1; number < by_lid_.size(); ++number) {
        const Lid lid = lid_at(number);
        const PortNumber port = lfts.port(at, lid);
        if (!suspect[at][port]) continue;
        if (by_lid_[number] == nullptr) {
          // The entries of a LID that is out of use stay, but never on a cable that might send them round.
          if (faulty[at][port]) lfts.set(at, lid, kNoRoute);
        } else if (faulty[at][port] || !turns_legally(order, lfts, network_.out_of(at, port), lid)) {
          faults[lid].push_back(at);
        }
      }
    }
    return faults;
  }

  bool turns_legally(const ChannelOrder& order, const LftBuilder& lfts, ChannelId in, Lid lid) const {
    const SwitchIndex next = network_[in].to;
    return order.allows(in, network_.out_of(next, lfts.port(next, lid)));
  }

  const Job& job_;
  const Network& network_;
  const Routes& base_;
  const RepairState& repair_state_;
  const Network& old_network_;
  const Change& change_;
  std::span<const SwitchIndex> grown_;      // see Growth::leaves
  std::vector<const Destination*> by_lid_;  // those that stay where they were
};

std::optional<Repair> repair_grown_tree(const Job& job, const Routes& base, Change change) {
  const Strategy& old = base.repair_state->strategy;
  if (!old.tree || old.highest_first.empty() || !job.options.roots.empty()) return std::nullopt;
  std::optional<Growth> growth = find_growth(job.network, change);
  if (!growth) return std::nullopt;
  change.renew(growth->leaves, *base.repair_state->network, job.network);
  const SwitchIndex root = change.new_switch[old.highest_first.front()];
  return Repairer(job, base, change, growth->leaves)
      .run(Strategy::for_tree(job.network, std::move(growth->shape), root));
}

}  // namespace

std::optional<Repair> repair(const Job& job, const Routes& base, const Change& change) {
  if (change.has_gains) return repair_grown_tree(job, base, change);
  const Repairer repairer(job, base, change);
  Strategy carried = repairer.carried_strategy();
  if (carried.turns_by_merit.empty()) return repairer.run(std::move(carried));
  if (find_backbone(job.network, carried.order)) {
    if (auto repaired = repairer.run(std::move(carried))) return repaired;
  }
  // A lost cable opens the cycles that ran through it, so turns that were refused may be safe now.
  std::vector<Turn> turns = turns_kept_for_multicast(job.network);
  const std::size_t kept = turns.size();
  for (const Turn turn : repairer.carried_turns()) {
    if (!std::ranges::binary_search(std::span(turns).first(kept), turn)) turns.push_back(turn);
  }
  std::optional<Strategy> widened = add_turns(job, std::move(turns));
  return widened ? repairer.run(std::move(*widened)) : std::nullopt;
}

}  // namespace ibsmd::routing
