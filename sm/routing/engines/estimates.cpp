#include "sm/routing/engines/estimates.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace ibsmd::routing {
namespace {

// The sum of the flows' shares.
double total_share(const Network& network, const LftBuilder& lfts, std::span<const Destination> senders,
                   std::span<const Destination> receivers) {
  const auto for_each_channel = [&](std::size_t flow, auto visit) {
    for (SwitchIndex at = senders[flow].home; at != receivers[flow].home;) {
      const ChannelId id = network.out_of(at, lfts.port(at, receivers[flow].lid));
      if (id == kNoChannel) return;
      visit(id);
      at = network[id].to;
    }
  };
  std::vector<float> flows(network.channel_count());
  for (std::size_t flow = 0; flow < senders.size(); ++flow)
    for_each_channel(flow, [&](ChannelId id) { flows[id] += network[id].slowness; });
  double total = 0;
  for (std::size_t flow = 0; flow < senders.size(); ++flow) {
    float busiest = 1;
    for_each_channel(flow, [&](ChannelId id) { busiest = std::max(busiest, flows[id]); });
    total += 1 / busiest;
  }
  return total;
}

}  // namespace

double estimate_share(const Network& network, const LftBuilder& lfts, Pattern pattern,
                      const std::stop_token& stop) {
  constexpr std::size_t kFlowsSampled = 50'000;
  constexpr std::size_t kMostPermutations = 200;
  constexpr std::size_t kShiftsSampled = 64;
  std::vector<Destination> senders;
  std::ranges::copy_if(network.destinations(), std::back_inserter(senders),
                       [](const Destination& each) { return each.is_host && each.offset == 0; });
  if (senders.size() < 2) return 1;

  std::minstd_rand random;  // the same sample each time, so that two results can be compared
  std::vector<std::ptrdiff_t> shifts(senders.size() - 1);
  std::iota(shifts.begin(), shifts.end(), 1);
  if (pattern == Pattern::kShift) std::ranges::shuffle(shifts, random);
  const std::size_t rounds = pattern == Pattern::kShift
                                 ? std::min(shifts.size(), kShiftsSampled)
                                 : std::min(1 + kFlowsSampled / senders.size(), kMostPermutations);
  std::vector<Destination> receivers = senders;
  double total = 0;
  for (std::size_t round = 0; round < rounds && !stop.stop_requested(); ++round) {
    if (pattern == Pattern::kShift) {
      std::ranges::rotate_copy(senders, senders.begin() + shifts[round], receivers.begin());
    } else {
      std::ranges::shuffle(receivers, random);
    }
    total += total_share(network, lfts, senders, receivers);
  }
  return total / static_cast<double>(rounds * senders.size());
}

}  // namespace ibsmd::routing
