#include "sm/routing/engines/path_finder.hpp"

#include <algorithm>
#include <array>

namespace ibsmd::routing {
namespace {

constexpr float kNoOffer = std::numeric_limits<float>::infinity();

}  // namespace

PathFinder::PathFinder(const Network& network, const ChannelOrder& order, const LftBuilder& lfts)
    : network_(network),
      order_(order),
      lfts_(lfts),
      visits_(network.switch_count()),
      tree_(network.switch_count(), kNoChannel),
      offers_(network.switch_count()) {}

bool PathFinder::route_all(const ChannelCost& channel_cost) {
  const SwitchIndex home = channel_cost.destination().home;
  begin(channel_cost);
  for (const SwitchIndex at : network_.switches()) {
    if (at != home) open(at);
  }
  offer_all_into(home);
  std::size_t left = network_.switch_count() - 1 - settle_offers();
  if (left == 0) return true;

  const Tree escapes = order_.escape_tree(network_, home);
  while (left > 0) {
    const std::size_t rescued = escape(escapes);
    if (rescued == 0) return false;
    left -= rescued + settle_offers();
  }
  return true;
}

bool PathFinder::route_some(const ChannelCost& channel_cost, std::span<const SwitchIndex> open_switches) {
  begin(channel_cost);
  for (const SwitchIndex at : open_switches) open(at);
  for (const SwitchIndex at : open_switches) {
    for (const ChannelId in : network_.into(at)) {
      if (follow_lfts(network_[in].from)) offer(network_[in].reverse);
    }
  }
  return settle_offers() == open_switches.size();
}

void PathFinder::begin(const ChannelCost& channel_cost) {
  channel_cost_ = &channel_cost;
  const SwitchIndex home = channel_cost.destination().home;
  visits_[home] = {++search_, State::kSettled, 0};
  tree_[home] = kNoChannel;
}

void PathFinder::open(SwitchIndex at) { visits_[at] = {search_, State::kOpen, kNoOffer}; }

void PathFinder::offer(ChannelId id) {
  const Channel& channel = network_[id];
  if (!order_.allows(id, tree_[channel.to])) return;
  const float cost = visits_[channel.to].cost + price(id) + channel_cost_->change_price(id);
  if (cost >= visits_[channel.from].cost) return;
  visits_[channel.from].cost = cost;
  tree_[channel.from] = id;
  offers_.offer(channel.from, cost);
}

void PathFinder::offer_all_into(SwitchIndex at) {
  // Gathered without a branch, since no processor can predict which neighbours are open.
  std::array<ChannelId, 256> from_open;
  std::size_t count = 0;
  for (const ChannelId in : network_.into(at)) {
    const Visit& visit = visits_[network_[in].from];
    from_open[count] = in;
    count += visit.search == search_ && visit.state == State::kOpen ? 1 : 0;
  }
  for (const ChannelId in : std::span(from_open).first(count)) offer(in);
}

std::size_t PathFinder::settle_offers() {
  std::size_t settled = 0;
  while (!offers_.empty()) {
    const SwitchIndex at = offers_.take();
    visits_[at].state = State::kSettled;
    visits_[at].cost = std::max(0.0F, visits_[at].cost - channel_cost_->change_price(tree_[at]));
    ++settled;
    offer_all_into(at);
  }
  return settled;
}

// Settles a switch that is not open on the route that it has. False if that route does not arrive legally.
bool PathFinder::follow_lfts(SwitchIndex at) {
  Visit& visit = visits_[at];
  if (visit.search == search_) return visit.state == State::kSettled;
  visit = {search_, State::kLost, kNoOffer};
  const ChannelId out = network_.out_of(at, lfts_.port(at, channel_cost_->destination().lid));
  if (out == kNoChannel || !follow_lfts(network_[out].to)) return false;
  if (!order_.allows(out, tree_[network_[out].to])) return false;
  visit = {search_, State::kSettled, visits_[network_[out].to].cost + price(out)};
  tree_[at] = out;
  return true;
}

// Cheap choices can leave a switch with no legal next hop. This moves one such switch onto the escape tree,
// with as many of the switches after it as it takes. Returns the number newly settled.
std::size_t PathFinder::escape(const Tree& escapes) {
  ChannelId first = kNoChannel;
  for (const SwitchIndex at : network_.switches()) {
    if (visits_[at].state != State::kOpen || escapes[at] == kNoChannel) continue;
    if (first == kNoChannel || order_.rank(escapes[at]) > order_.rank(first)) first = escapes[at];
  }
  if (first == kNoChannel) return 0;

  // No open switch escapes by a higher channel, so the rest of the chain is settled.
  std::vector<ChannelId> chain{first};
  while (!order_.allows(chain.back(), tree_[network_[chain.back()].to])) {
    chain.push_back(escapes[network_[chain.back()].to]);
  }
  std::ranges::reverse(chain);
  for (const ChannelId id : chain) {
    tree_[network_[id].from] = id;
    visits_[network_[id].from] = {search_, State::kSettled, visits_[network_[id].to].cost + price(id)};
  }
  for (const ChannelId id : chain) offer_all_into(network_[id].from);
  return 1;
}

}  // namespace ibsmd::routing
