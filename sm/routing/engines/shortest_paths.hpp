#pragma once

#include <span>
#include <vector>

#include "sm/routing/engines/channel_cost.hpp"
#include "sm/routing/tree_shape.hpp"

namespace ibsmd::routing {

// The shortest legal next hops from every switch to one home. Any mix of them is legal, so one search
// serves all the LIDs of that home, which makes this far quicker than a PathFinder.
class ShortestPaths {
 public:
  ShortestPaths(const Network& network, const ChannelOrder& order);

  // False if the search leaves out a switch. A PathFinder may still find it a route.
  bool aim_at(SwitchIndex home);

  // Each switch takes its next hop number `choice`, counting round.
  const Tree& plain_tree(std::size_t choice);
  // Each switch goes where its lowest-numbered port leads, by the cheapest of the cables that go there.
  const Tree& lowest_port_tree(const ChannelCost& channel_cost);
  // Hosts take their cheapest paths. The switches that those miss keep the hops that `rest` gives them.
  const Tree& cheapest_tree(const ChannelCost& channel_cost, const Tree& rest);
  // For fat trees: picks one way down from the top and draws to it all the traffic that can get there, so
  // that the other ways down stay free for other hosts. The remainder is as in cheapest_tree().
  const Tree& converging_tree(const ChannelCost& channel_cost, const Tree& rest, const TreeShape& shape);
  // Estimates from `loads` which ways down are taken already.
  void recall_ways(const Loads& loads, const TreeShape& shape);

 private:
  struct Node {
    int hops = kUnreached;
    ChannelOrder::Rank lowest_rank = 0;  // of its next hops
    ChannelId first = 0;                 // in `next_hops_`
    ChannelId count = 0;
  };
  struct Choice {
    std::uint32_t round = 0;  // `cost` is valid in this round alone
    float cost = 0;
  };

  std::span<const ChannelId> next_hops(SwitchIndex at) const {
    return std::span(next_hops_).subspan(nodes_[at].first, nodes_[at].count);
  }
  bool is_next_hop(ChannelId id) const;
  void begin(const Tree& rest);
  void choose(ChannelId id, float cost);
  float choose_cheapest(const ChannelCost& channel_cost, SwitchIndex at);
  void draw_children(const ChannelCost& channel_cost, const TreeShape& shape, SwitchIndex parent);
  ChannelId best_way_down(const ChannelCost& channel_cost, const TreeShape& shape, SwitchIndex to) const;

  const Network& network_;
  const ChannelOrder& order_;
  SwitchIndex home_ = kNoSwitch;
  std::vector<Node> nodes_;
  std::vector<ChannelId> next_hops_;
  std::vector<SwitchIndex> queue_;
  std::uint32_t round_ = 0;
  std::vector<Choice> choices_;
  std::vector<std::uint32_t> ways_through_;  // by switch: how many ways down were picked through it
  std::vector<std::uint32_t> ways_over_;     // the same, by channel
  Tree tree_;
};

}  // namespace ibsmd::routing
