#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sm/routing/draft.hpp"
#include "sm/routing/loads.hpp"

namespace ibsmd::routing {

// What a route pays, in units of one competing flow.
struct Prices {
  float hop = 0;
  float change = 0;  // for each entry that differs from the draft's
};

// So dear that no load justifies a detour.
inline constexpr float kShortestPathsOnly = 1024;

// Finds the cheapest legal routes to one destination at a time, by Dijkstra's algorithm.
class PathFinder {
 public:
  PathFinder(const Network& network, const ChannelOrder& order, const Draft& draft);

  // Routes every switch. False if the order leaves one with no legal path.
  bool route_all(const Destination& destination, const Loads& loads, Prices prices);
  // Routes the `open` switches onto the draft's routes from the others, none of which may pass through
  // an open one. False if that is not enough.
  bool route_some(const Destination& destination, std::span<const SwitchIndex> open, const Loads& loads,
                  Prices prices);

  // After route_some(), it holds only the routes from the open switches.
  const Tree& tree() const { return tree_; }

  // What all hosts together would pay on `tree`, at the prices of the last search.
  double bill(const Tree& tree) const;

 private:
  enum class State : std::uint8_t { kOpen, kSettled, kLost };
  struct Visit {
    std::uint32_t search = 0;  // the rest is valid in this search alone
    State state = State::kOpen;
    float cost = 0;
  };

  void begin(const Destination& destination, const Loads& loads, Prices prices);
  float price(ChannelId id) const;
  void open(SwitchIndex at);
  void offer(ChannelId id);
  void offer_all_into(SwitchIndex at);
  std::size_t settle_offers();
  bool follow_draft(SwitchIndex at);
  std::size_t escape(const Tree& escapes);

  const Network& network_;
  const ChannelOrder& order_;
  const Draft& draft_;
  Destination destination_;
  const Loads* loads_ = nullptr;
  Prices prices_;
  std::uint32_t search_ = 0;
  std::vector<Visit> visits_;
  Tree tree_;
  std::vector<std::uint64_t> offers_;  // a heap of cost and switch
};

}  // namespace ibsmd::routing
