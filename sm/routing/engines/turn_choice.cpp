#include "sm/routing/engines/turn_choice.hpp"

#include <algorithm>
#include <tuple>

#include "sm/routing/engines/loads.hpp"

namespace ibsmd::routing {
namespace {

// How many pairs of hosts would take each turn if no turn were forbidden.
class TurnTraffic {
 public:
  // Incomplete if the job is stopped.
  TurnTraffic(const Job& job, Strategy::Paths paths);

  float operator[](Turn turn) const { return pairs_[index_(turn)]; }

 private:
  TurnIndex index_;
  std::vector<float> pairs_;
};

TurnTraffic::TurnTraffic(const Job& job, Strategy::Paths paths) : index_(job.network), pairs_(index_.size()) {
  const Network& network = job.network;
  const auto free = route_everything(job, {ChannelOrder::unrestricted(network), paths});
  Tree tree;
  for (const Destination& destination : network.destinations()) {
    if (!free || job.stop.stop_requested()) return;
    if (!destination.is_host) continue;
    free->lfts.read(network, destination, tree);
    for (const SwitchIndex source : network.sources()) {
      for_each_hop(network, tree, source, [&](ChannelId in) {
        const ChannelId out = tree[network[in].to];
        if (out != kNoChannel) pairs_[index_({in, out})] += static_cast<float>(network.hosts_on(source));
      });
    }
  }
}

// Takes switches out of a network one by one, never splitting the rest.
class Elimination {
 public:
  Elimination(const Network& network, const TurnTraffic& traffic)
      : network_(network),
        traffic_(traffic),
        is_gone_(network.switch_count()),
        costs_(network.switch_count()) {
    for (const SwitchIndex at : network.switches()) {
      left_.push_back(at);
      update_cost(at);
    }
  }

  SwitchIndex take_quietest() {
    std::ranges::sort(left_, {}, [&](SwitchIndex at) { return std::pair(costs_[at], at); });
    const auto found = std::ranges::find_if(left_, [&](SwitchIndex at) { return can_spare(at); });
    const SwitchIndex taken = *found;
    left_.erase(found);
    is_gone_[taken] = true;
    for (const ChannelId in : network_.into(taken)) update_cost(network_[in].from);
    return taken;
  }

 private:
  // The traffic on the turns that would be forbidden if this switch went below all that are left.
  void update_cost(SwitchIndex at) {
    costs_[at] = 0;
    for (const ChannelId in : network_.into(at)) {
      if (is_gone_[network_[in].from]) continue;
      for (const ChannelId back : network_.into(at)) {
        if (!is_gone_[network_[back].from]) costs_[at] += traffic_[{in, network_[back].reverse}];
      }
    }
  }

  bool can_spare(SwitchIndex spared) const {
    if (left_.size() == 1) return true;
    std::vector<bool> is_seen = is_gone_;
    std::vector<SwitchIndex> reached{left_[left_[0] == spared ? 1 : 0]};
    is_seen[spared] = is_seen[reached[0]] = true;
    for (std::size_t next = 0; next < reached.size(); ++next) {
      for (const ChannelId in : network_.into(reached[next])) {
        if (!is_seen[network_[in].from]) reached.push_back(network_[in].from);
        is_seen[network_[in].from] = true;
      }
    }
    return reached.size() + 1 == left_.size();
  }

  const Network& network_;
  const TurnTraffic& traffic_;
  std::vector<bool> is_gone_;
  std::vector<float> costs_;
  std::vector<SwitchIndex> left_;
};

std::vector<Turn> turns_besides(const Network& network, std::span<const Turn> known) {
  const TurnIndex index(network);
  std::vector<bool> is_known(index.size());
  for (const Turn turn : known) is_known[index(turn)] = true;
  std::vector<Turn> turns;
  for (const ChannelId in : network.channels()) {
    for (const ChannelId back : network.into(network[in].to)) {
      const Turn turn{in, network[back].reverse};
      if (network[back].from != network[in].from && !is_known[index(turn)]) turns.push_back(turn);
    }
  }
  return turns;
}

}  // namespace

std::vector<SwitchIndex> quietest_last(const Job& job) {
  const Network& network = job.network;
  const TurnTraffic traffic(job, Strategy::Paths::kShortest);
  Elimination elimination(network, traffic);
  std::vector<SwitchIndex> order(network.switch_count());
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    if (job.stop.stop_requested()) return distances_from(network, 0).nearest_first;
    *place = elimination.take_quietest();
  }
  return order;
}

std::optional<Strategy> add_turns(const Job& job, std::vector<Turn> first) {
  constexpr std::size_t kMostTurns = 500'000;
  constexpr std::size_t kMostSteps = 300'000'000;
  if (TurnIndex(job.network).size() > kMostTurns) return std::nullopt;
  const TurnTraffic traffic(job, Strategy::Paths::kLowestPort);
  std::vector<Turn> others = turns_besides(job.network, first);
  std::ranges::sort(others, {}, [&](Turn turn) { return std::tuple(-traffic[turn], turn.in, turn.out); });

  TurnSet allowed(job.network);
  for (const std::vector<Turn>* turns : {&first, &others}) {
    for (const Turn turn : *turns) {
      if (job.stop.stop_requested() || allowed.work() > kMostSteps) return std::nullopt;
      allowed.try_add(turn);
    }
  }
  std::ranges::copy_if(others, std::back_inserter(first), [&](Turn turn) { return traffic[turn] > 0; });
  return Strategy{
      .order = allowed.order(), .paths = Strategy::Paths::kAny, .turns_by_merit = std::move(first)};
}

}  // namespace ibsmd::routing
