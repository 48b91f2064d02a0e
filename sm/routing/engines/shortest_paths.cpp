#include "sm/routing/engines/shortest_paths.hpp"

#include <algorithm>
#include <tuple>

namespace ibsmd::routing {

ShortestPaths::ShortestPaths(const Network& network, const ChannelOrder& order)
    : network_(network),
      order_(order),
      nodes_(network.switch_count()),
      next_hops_(network.channel_count()),
      choices_(network.switch_count()),
      ways_through_(network.switch_count()),
      ways_over_(network.channel_count()),
      tree_(network.switch_count()) {}

bool ShortestPaths::aim_at(SwitchIndex home) {
  home_ = home;
  for (const SwitchIndex at : network_.switches()) {
    nodes_[at] = {kUnreached, ChannelOrder::kDelivery, *network_.into(at).begin()};
  }
  nodes_[home].hops = 0;
  queue_.assign(1, home);
  const std::span nodes(nodes_);
  const std::span found(next_hops_);
  const std::span origins = network_.origins();
  const std::span ranks = order_.ranks();
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Node here = nodes_[queue_[next]];
    if (queue_.size() == nodes_.size() && here.hops == nodes_[queue_.back()].hops) break;
    for (const ChannelId in : network_.into(queue_[next])) {
      Node& from = nodes[origins[in]];
      if (from.hops <= here.hops) continue;
      const ChannelOrder::Rank rank = ranks[in];
      if (rank > here.lowest_rank) continue;
      if (from.hops == kUnreached) queue_.push_back(origins[in]);
      from.hops = here.hops + 1;
      from.lowest_rank = std::min(from.lowest_rank, rank);
      found[from.first + from.count++] = in;
    }
  }
  return queue_.size() == nodes_.size();
}

const Tree& ShortestPaths::plain_tree(std::size_t choice) {
  for (const SwitchIndex at : network_.switches()) {
    tree_[at] = at == home_ ? kNoChannel : next_hops(at)[static_cast<ChannelId>(choice) % nodes_[at].count];
  }
  return tree_;
}

const Tree& ShortestPaths::lowest_port_tree(const ChannelCost& channel_cost) {
  tree_[home_] = kNoChannel;
  for (const SwitchIndex at : network_.switches()) {
    if (at == home_) continue;
    tree_[at] = std::ranges::min(next_hops(at), {}, [&](ChannelId id) { return network_[id].port; });
    for (const ChannelId id : next_hops(at)) {
      if (network_[id].to == network_[tree_[at]].to && channel_cost(id) < channel_cost(tree_[at]))
        tree_[at] = id;
    }
  }
  return tree_;
}

const Tree& ShortestPaths::cheapest_tree(const ChannelCost& channel_cost, const Tree& rest) {
  begin(rest);
  for (const SwitchIndex source : network_.sources()) choose_cheapest(channel_cost, source);
  return tree_;
}

const Tree& ShortestPaths::converging_tree(const ChannelCost& channel_cost, const Tree& rest,
                                           const TreeShape& shape) {
  begin(rest);
  queue_.assign(1, home_);
  for (ChannelId way = best_way_down(channel_cost, shape, home_); way != kNoChannel;
       way = best_way_down(channel_cost, shape, queue_.back())) {
    choose(way, choices_[queue_.back()].cost + channel_cost(way));
    queue_.push_back(network_[way].from);
    ++ways_through_[queue_.back()];
    ++ways_over_[way];
  }
  for (std::size_t next = 1; next < queue_.size(); ++next) draw_children(channel_cost, shape, queue_[next]);
  for (const SwitchIndex source : network_.sources()) choose_cheapest(channel_cost, source);
  return tree_;
}

// Sends the children of `parent` through it, unless they have a cheaper way already.
void ShortestPaths::draw_children(const ChannelCost& channel_cost, const TreeShape& shape,
                                  SwitchIndex parent) {
  const Node here = nodes_[parent];
  const float cost_here = choices_[parent].cost;
  const int level = std::max(shape.levels[parent], TreeShape::kAside + 1);
  const std::span origins = network_.origins();
  for (const ChannelId in : network_.into(parent)) {
    const SwitchIndex child = origins[in];
    if (shape.levels[child] >= level || nodes_[child].hops != here.hops + 1) continue;
    if (order_.ranks()[in] > here.lowest_rank) continue;
    const float cost = cost_here + channel_cost(in);
    if (choices_[child].round != round_) {
      if (shape.levels[child] != 0) queue_.push_back(child);
    } else if (cost >= choices_[child].cost) {
      continue;
    }
    tree_[child] = in;
    choices_[child] = {round_, cost};
  }
}

void ShortestPaths::recall_ways(const Loads& loads, const TreeShape& shape) {
  // A way brings at most one flow, and less by the hosts that are already below it.
  constexpr float kRoundUpFrom = 0.25;
  std::ranges::fill(ways_through_, 0);
  for (const ChannelId id : network_.channels()) {
    if (shape.levels[network_[id].from] <= shape.levels[network_[id].to]) continue;
    ways_over_[id] = static_cast<std::uint32_t>(std::max(0.0F, loads.flows(id) + 1 - kRoundUpFrom));
    ways_through_[network_[id].from] += ways_over_[id];
  }
}

bool ShortestPaths::is_next_hop(ChannelId id) const {
  const Node& to = nodes_[network_[id].to];
  return nodes_[network_[id].from].hops == to.hops + 1 && order_.rank(id) <= to.lowest_rank;
}

void ShortestPaths::begin(const Tree& rest) {
  tree_ = rest;
  choices_[home_] = {++round_, 0};
}

void ShortestPaths::choose(ChannelId id, float cost) {
  tree_[network_[id].from] = id;
  choices_[network_[id].from] = {round_, cost};
}

float ShortestPaths::choose_cheapest(const ChannelCost& channel_cost, SwitchIndex at) {
  if (choices_[at].round == round_) return choices_[at].cost;
  ChannelId best = kNoChannel;
  float lowest = std::numeric_limits<float>::infinity();
  for (const ChannelId id : next_hops(at)) {
    const Choice& next = choices_[network_[id].to];
    const float cost = channel_cost(id) +
                       (next.round == round_ ? next.cost : choose_cheapest(channel_cost, network_[id].to));
    if (cost < lowest) {
      lowest = cost;
      best = id;
    }
  }
  choose(best, lowest);
  return lowest;
}

// In order: the channel with the fewest ways for its rate, the parent with the fewest, the first parent.
ChannelId ShortestPaths::best_way_down(const ChannelCost& channel_cost, const TreeShape& shape,
                                       SwitchIndex to) const {
  const auto merit = [&](ChannelId id) {
    const float ways = static_cast<float>(ways_over_[id] + 1) * network_[id].slowness;
    return std::tuple(channel_cost.siblings_on(id), ways, ways_through_[network_[id].from]);
  };
  ChannelId best = kNoChannel;
  for (const ChannelId in : network_.into(to)) {
    if (shape.levels[network_[in].from] <= shape.levels[to] || !is_next_hop(in)) continue;
    if (best == kNoChannel || merit(in) < merit(best)) best = in;
  }
  return best;
}

}  // namespace ibsmd::routing
