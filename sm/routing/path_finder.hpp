#pragma once

#include <span>
#include <vector>

#include "sm/routing/tariff.hpp"

namespace ibsmd::routing {

// Finds the cheapest legal routes to one destination at a time, by Dijkstra's algorithm.
class PathFinder {
 public:
  PathFinder(const Network& network, const ChannelOrder& order, const Draft& draft);

  // Routes every switch. False if the order leaves one with no legal path.
  bool route_all(const Tariff& tariff);
  // Routes the open switches onto the draft's routes from the others, none of which may pass through
  // an open one. False if that is not enough.
  bool route_some(const Tariff& tariff, std::span<const SwitchIndex> open_switches);

  // After route_some(), it holds only the routes from the open switches.
  const Tree& tree() const { return tree_; }

 private:
  enum class State : std::uint8_t { kOpen, kSettled, kLost };
  struct Visit {
    std::uint32_t search = 0;  // the rest is valid in this search alone
    State state = State::kOpen;
    float cost = 0;
  };

  void begin(const Tariff& tariff);
  float price(ChannelId id) const { return (*tariff_)(id); }
  void open(SwitchIndex at);
  void offer(ChannelId id);
  void offer_all_into(SwitchIndex at);
  std::size_t settle_offers();
  bool follow_draft(SwitchIndex at);
  std::size_t escape(const Tree& escapes);

  const Network& network_;
  const ChannelOrder& order_;
  const Draft& draft_;
  const Tariff* tariff_ = nullptr;  // during a search
  std::uint32_t search_ = 0;
  std::vector<Visit> visits_;
  Tree tree_;
  std::vector<std::uint64_t> offers_;  // a heap of cost and switch
};

}  // namespace ibsmd::routing
