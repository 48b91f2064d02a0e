#include "sm/routing/engines/turn_set.hpp"

#include <numeric>

namespace ibsmd::routing {

TurnIndex::TurnIndex(const Network& network) : first_(1), place_(network.channel_count()) {
  for (const ChannelId id : network.channels()) {
    first_.push_back(first_.back() + network.into(network[id].to).size());
    place_[id] = network[id].reverse - network.into(network[id].from).front();
  }
}

TurnSet::TurnSet(const Network& network)
    : successors_(network.channel_count()),
      lowest_first_(network.channel_count()),
      seen_in_(network.channel_count()) {
  std::iota(lowest_first_.begin(), lowest_first_.end(), 0);
  ranks_ = lowest_first_;
}

TurnSet::TurnSet(const ChannelOrder& start)
    : successors_(start.ranks().size()),
      lowest_first_(start.lowest_first().begin(), start.lowest_first().end()),
      ranks_(start.ranks().begin(), start.ranks().end()),
      seen_in_(ranks_.size()) {}

bool TurnSet::try_add(Turn turn) {
  const ChannelOrder::Rank low = ranks_[turn.out];
  const ChannelOrder::Rank high = ranks_[turn.in];
  if (low < high) {
    if (reaches(turn.out, turn.in)) return false;
    // All that follows from the outgoing channel moves to just after the incoming one.
    pending_.clear();
    ChannelOrder::Rank next = low;
    const auto place = [&](ChannelId id) {
      ranks_[id] = next;
      lowest_first_[next++] = id;
    };
    for (ChannelOrder::Rank rank = low; rank <= high; ++rank) {
      const ChannelId id = lowest_first_[rank];
      if (seen_in_[id] == search_) {
        pending_.push_back(id);
      } else {
        place(id);
      }
    }
    for (const ChannelId id : pending_) place(id);
    work_ += high - low;
  }
  successors_[turn.in].push_back(turn.out);
  return true;
}

bool TurnSet::reaches(ChannelId from, ChannelId goal) {
  seen_in_[from] = ++search_;
  pending_.assign(1, from);
  while (!pending_.empty()) {
    const std::vector<ChannelId>& successors = successors_[pending_.back()];
    pending_.pop_back();
    work_ += 1 + successors.size();
    for (const ChannelId next : successors) {
      if (next == goal) return true;
      if (ranks_[next] > ranks_[goal] || seen_in_[next] == search_) continue;
      seen_in_[next] = search_;
      pending_.push_back(next);
    }
  }
  return false;
}

}  // namespace ibsmd::routing
