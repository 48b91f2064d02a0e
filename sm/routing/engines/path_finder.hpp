#pragma once

#include <span>
#include <vector>

#include "sm/routing/engines/channel_cost.hpp"
#include "sm/routing/engines/offer_queue.hpp"

namespace ibsmd::routing {

// Finds the cheapest legal routes to one destination at a time, by Dijkstra's algorithm.
class PathFinder {
 public:
  PathFinder(const Network& network, const ChannelOrder& order, const LftBuilder& lfts);

  // Routes every switch. False if the order leaves one with no legal path.
  bool route_all(const ChannelCost& channel_cost);
  // Routes the open switches onto the LFTs' routes from the others, none of which may pass through
  // an open one. False if that is not enough.
  bool route_some(const ChannelCost& channel_cost, std::span<const SwitchIndex> open_switches);

  // After route_some(), it holds only the routes from the open switches.
  const Tree& tree() const { return tree_; }

 private:
  enum class State : std::uint8_t { kOpen, kSettled, kLost };
  struct Visit {
    std::uint32_t search = 0;  // the rest is valid in this search alone
    State state = State::kOpen;
    float cost = 0;
  };

  void begin(const ChannelCost& channel_cost);
  float price(ChannelId id) const { return (*channel_cost_)(id); }
  void open(SwitchIndex at);
  void offer(ChannelId id);
  void offer_all_into(SwitchIndex at);
  std::size_t settle_offers();
  bool follow_lfts(SwitchIndex at);
  std::size_t escape(const Tree& escapes);

  const Network& network_;
  const ChannelOrder& order_;
  const LftBuilder& lfts_;
  const ChannelCost* channel_cost_ = nullptr;  // during a search
  std::uint32_t search_ = 0;
  std::vector<Visit> visits_;
  Tree tree_;
  OfferQueue offers_;
};

}  // namespace ibsmd::routing
