#include "sm/routing/engines/layers.hpp"

#include <algorithm>
#include <tuple>

#include "sm/routing/spanning_tree.hpp"

namespace ibsmd::routing {
namespace {

constexpr std::uint8_t kMostVls = 8;
constexpr std::size_t kMostStepsPerVl = 500'000'000;

struct Pair {
  SwitchIndex one;
  SwitchIndex other;
  int hops;
};

// Long routes are the hardest to place, so they go first.
std::vector<Pair> farthest_first(const Network& network) {
  std::vector<Pair> pairs;
  for (const SwitchIndex one : network.switches()) {
    const std::vector<int> hops = distances_from(network, one).hops;
    for (SwitchIndex other = 0; other < one; ++other) pairs.push_back({one, other, hops[other]});
  }
  std::ranges::sort(pairs, {}, [](const Pair& pair) { return std::tuple(-pair.hops, pair.one, pair.other); });
  return pairs;
}

std::uint8_t vls_of(const Graph& graph, const Channel& channel) {
  return graph.switches[channel.from].trunks[channel.port].vls;
}

}  // namespace

// The turns of one VL.
class Layering::Vl {
 public:
  Vl(const Network& network, const TurnIndex& index)
      : index_(index), allowed_(network), states_(index.size()) {}

  // How many of `turns` would be new. Nothing if one is known to close a cycle.
  std::optional<std::size_t> novelty(std::span<const Turn> turns) const {
    std::size_t count = 0;
    for (const Turn turn : turns) {
      const State state = states_[index_(turn)];
      if (state == State::kRefused) return std::nullopt;
      count += state == State::kUntried ? 1 : 0;
    }
    return count;
  }

  // Adds all or none.
  bool try_add(std::span<const Turn> turns) {
    added_.clear();
    for (const Turn turn : turns) {
      if (states_[index_(turn)] == State::kMember) continue;
      if (allowed_.work() > kMostStepsPerVl || !allowed_.try_add(turn)) {
        // After other additions, the cycle may depend on one of them.
        if (added_.empty()) states_[index_(turn)] = State::kRefused;
        take_back();
        return false;
      }
      states_[index_(turn)] = State::kMember;
      added_.push_back(turn);
    }
    return true;
  }

 private:
  enum class State : std::uint8_t { kUntried, kMember, kRefused };

  void take_back() {
    for (const Turn turn : added_) {
      allowed_.take_back(turn);
      states_[index_(turn)] = State::kUntried;
    }
  }

  const TurnIndex& index_;
  TurnSet allowed_;
  std::vector<State> states_;
  std::vector<Turn> added_;
};

std::uint8_t usable_vls(const Job& job) {
  std::uint8_t vls = std::min(kMostVls, job.options.max_vls);
  for (const ChannelId id : job.network.channels()) vls = std::min(vls, vls_of(job.graph, job.network[id]));
  return std::max<std::uint8_t>(vls, 1);
}

Layering::Layering(const Job& job, const LftBuilder& lfts)
    : job_(job),
      network_(job.network),
      lfts_(lfts),
      most_vls_(usable_vls(job)),
      index_(network_),
      levels_(std::size_t{network_.switch_count()} * network_.switch_count()) {
  vls_.emplace_back(network_, index_).try_add(turns_kept_for_multicast(network_));
}

Layering::~Layering() = default;

bool Layering::assign_all(std::span<const Sl> wanted) {
  std::vector<Pair> pairs = farthest_first(network_);
  if (!wanted.empty()) {
    while (vls_.size() <= std::ranges::max(wanted).value && vls_.size() < most_vls_)
      vls_.emplace_back(network_, index_);
    std::erase_if(pairs, [&](const Pair& pair) {
      if (job_.stop.stop_requested()) return false;
      const Sl level = wanted[slot(pair.one, pair.other)];
      assign(pair.one, pair.other, level);
      return level.value < vls_.size() && vls_[level.value].try_add(turns_between(pair.one, pair.other));
    });
  }
  return std::ranges::all_of(pairs, [&](const Pair& pair) {
    const std::optional<Sl> level = job_.stop.stop_requested() ? std::nullopt : place(pair.one, pair.other);
    if (level) assign(pair.one, pair.other, *level);
    return level.has_value();
  });
}

bool Layering::admit(std::span<const SwitchIndex> sources, const Destination& destination) {
  std::vector<std::pair<SwitchIndex, Sl>> moves;
  for (const SwitchIndex source : sources) {
    turns_.clear();
    append_turns(source, destination);
    if (vls_[levels_[slot(source, destination.home)].value].try_add(turns_)) continue;
    const std::optional<Sl> level = place(source, destination.home);
    if (!level) return false;
    moves.emplace_back(source, *level);
  }
  for (const auto& [source, level] : moves) assign(source, destination.home, level);
  return true;
}

Layers Layering::result() const {
  const auto vls = static_cast<std::uint8_t>(std::ranges::max(levels_).value + 1);
  return vls == 1 ? Layers() : Layers{vls, levels_};
}

void Layering::assign(SwitchIndex one, SwitchIndex other, Sl level) {
  levels_[slot(one, other)] = levels_[slot(other, one)] = level;
}

// Tries the VLs that must add the fewest turns first, and an empty one last.
std::optional<Sl> Layering::place(SwitchIndex one, SwitchIndex other) {
  const std::span<const Turn> turns = turns_between(one, other);
  std::vector<std::pair<std::size_t, std::uint8_t>> choices;
  for (std::size_t vl = 0; vl < vls_.size(); ++vl) {
    if (const auto novelty = vls_[vl].novelty(turns)) choices.emplace_back(*novelty, vl);
  }
  std::ranges::sort(choices);
  for (const auto& [novelty, vl] : choices) {
    if (vls_[vl].try_add(turns)) return Sl(vl);
  }
  if (vls_.size() == most_vls_ || !vls_.emplace_back(network_, index_).try_add(turns)) return std::nullopt;
  return Sl(static_cast<std::uint8_t>(vls_.size() - 1));
}

std::span<const Turn> Layering::turns_between(SwitchIndex one, SwitchIndex other) {
  turns_.clear();
  for (const Destination& destination : network_.destinations_on(other)) append_turns(one, destination);
  for (const Destination& destination : network_.destinations_on(one)) append_turns(other, destination);
  return turns_;
}

void Layering::append_turns(SwitchIndex source, const Destination& destination) {
  ChannelId in = kNoChannel;
  for (SwitchIndex at = source; at != destination.home; at = network_[in].to) {
    const ChannelId out = network_.out_of(at, lfts_.port(at, destination.lid));
    if (in != kNoChannel) turns_.push_back({in, out});
    in = out;
  }
}

}  // namespace ibsmd::routing
