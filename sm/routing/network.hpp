#pragma once

#include <cstdint>
#include <limits>
#include <ranges>
#include <span>
#include <vector>

#include "sm/routing/graph.hpp"

namespace ibsmd::routing {

using ChannelId = std::uint32_t;
inline constexpr ChannelId kNoChannel = std::numeric_limits<ChannelId>::max();

// One direction of a cable between two switches.
struct Channel {
  SwitchIndex from = kNoSwitch;
  SwitchIndex to = kNoSwitch;
  ChannelId reverse = kNoChannel;
  float slowness = 1;   // the fabric's usual rate over this cable's
  PortNumber port = 0;  // of `from`
};

// One LID that must be reached.
struct Destination {
  Lid lid;
  SwitchIndex home = kNoSwitch;
  PortNumber port = 0;      // of `home`
  std::uint8_t offset = 0;  // within its LMC range
  bool is_host = false;
};

// A graph as the engines see it: without self-loops, and without the avoided cables that it can spare.
class Network {
 public:
  enum class Cables : std::uint8_t { kNeeded, kAvoidedToo };

  explicit Network(const Graph& graph, Cables cables = Cables::kNeeded);

  SwitchIndex switch_count() const { return static_cast<SwitchIndex>(hosts_.size()); }
  ChannelId channel_count() const { return static_cast<ChannelId>(channels_.size()); }
  auto switches() const { return std::views::iota(SwitchIndex{0}, switch_count()); }
  auto channels() const { return std::views::iota(ChannelId{0}, channel_count()); }
  const Channel& operator[](ChannelId id) const { return channels_[id]; }

  // Channel::from and Channel::port of each channel, packed so that those of a large fabric fit the cache.
  std::span<const SwitchIndex> origins() const { return origins_; }
  std::span<const PortNumber> ports() const { return ports_; }

  // The channels that arrive at a switch, by the switch that they come from.
  auto into(SwitchIndex at) const { return std::views::iota(first_into_[at], first_into_[at + 1]); }
  ChannelId out_of(SwitchIndex at, PortNumber port) const {
    return port < stride_ ? by_port_[at * stride_ + port] : kNoChannel;
  }

  std::int32_t hosts_on(SwitchIndex at) const { return hosts_[at]; }
  std::int32_t host_count() const { return host_count_; }
  // The switches that have hosts.
  std::span<const SwitchIndex> sources() const { return sources_; }

  // By switch, then port, then LID.
  std::span<const Destination> destinations() const { return destinations_; }
  std::span<const Destination> destinations_on(SwitchIndex at) const {
    return destinations().subspan(first_destination_[at],
                                  first_destination_[at + 1] - first_destination_[at]);
  }
  // The size of the largest LMC range.
  std::size_t offset_count() const { return offset_count_; }

 private:
  void add_channels(const Graph& graph, Cables which);
  void add_destinations(const Graph& graph);

  std::vector<Channel> channels_;
  std::vector<SwitchIndex> origins_;
  std::vector<PortNumber> ports_;
  std::vector<ChannelId> first_into_;
  std::size_t stride_ = 0;
  std::vector<ChannelId> by_port_;
  std::vector<std::int32_t> hosts_;
  std::int32_t host_count_ = 0;
  std::vector<SwitchIndex> sources_;
  std::vector<Destination> destinations_;
  std::vector<std::size_t> first_destination_;
  std::size_t offset_count_ = 1;
};

inline constexpr int kUnreached = std::numeric_limits<int>::max();

struct Distances {
  std::vector<int> hops;                   // by switch
  std::vector<SwitchIndex> nearest_first;  // those that were reached
};

Distances distances_from(const Network& network, std::span<const SwitchIndex> origins);
Distances distances_from(const Network& network, SwitchIndex origin);

}  // namespace ibsmd::routing
