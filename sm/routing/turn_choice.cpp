#include "sm/routing/turn_choice.hpp"

#include <algorithm>
#include <functional>

#include "sm/routing/loads.hpp"

namespace ibsmd::routing {
namespace {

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
    std::ranges::stable_sort(left_, {}, [&](SwitchIndex at) { return costs_[at]; });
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

}  // namespace

TurnTraffic::TurnTraffic(const Network& network, const Draft& draft)
    : index_(network), pairs_(index_.size()) {
  Tree tree;
  for (const Destination& destination : network.destinations()) {
    if (!destination.is_host) continue;
    draft.read(network, destination, tree);
    for (const SwitchIndex source : network.sources()) {
      for_each_hop(network, tree, source, [&](ChannelId in) {
        const ChannelId out = tree[network[in].to];
        if (out != kNoChannel) pairs_[index_({in, out})] += static_cast<float>(network.hosts_on(source));
      });
    }
  }
}

TurnTraffic::TurnTraffic(const Network& network, std::span<const Turn> used)
    : index_(network), pairs_(index_.size()) {
  for (const Turn turn : used) pairs_[index_(turn)] = 1;
}

std::vector<SwitchIndex> quietest_last(const Network& network, const TurnTraffic& traffic,
                                       const std::stop_token& stop) {
  Elimination elimination(network, traffic);
  std::vector<SwitchIndex> order(network.switch_count());
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    if (stop.stop_requested()) return distances_from(network, 0).nearest_first;
    *place = elimination.take_quietest();
  }
  return order;
}

std::optional<ChannelOrder> busiest_turns_first(const Network& network, const TurnTraffic& traffic,
                                                const std::stop_token& stop) {
  constexpr std::size_t kMostTurns = 500'000;
  constexpr std::size_t kMostSteps = 300'000'000;
  if (TurnIndex(network).size() > kMostTurns) return std::nullopt;
  std::vector<Turn> turns;
  for (const ChannelId in : network.channels()) {
    for (const ChannelId back : network.into(network[in].to)) {
      if (network[back].from != network[in].from) turns.push_back({in, network[back].reverse});
    }
  }
  std::ranges::stable_sort(turns, std::greater(), [&](Turn turn) { return traffic[turn]; });
  TurnSet allowed(network);
  for (const Turn turn : turns) {
    if (stop.stop_requested() || allowed.work() > kMostSteps) return std::nullopt;
    allowed.try_add(turn);
  }
  return allowed.order();
}

}  // namespace ibsmd::routing
