#pragma once

#include <vector>

#include "sm/routing/network.hpp"

namespace ibsmd::routing {

// How one fabric differs from an earlier one. Switches are matched by GUID, and cables by both their ends.
struct Change {
  Change(const Graph& old_graph, const Network& old_network, const Graph& graph, const Network& network);

  // Counts the LIDs of these switches, by their new indexes, as having left and come back.
  void renew(std::span<const SwitchIndex> switches, const Network& old_network, const Network& network);

  std::vector<SwitchIndex> old_switch;  // by new index; kNoSwitch for one that is new
  std::vector<SwitchIndex> new_switch;  // by old index
  std::vector<ChannelId> new_channel;   // by old id; kNoChannel for one that is lost
  std::vector<ChannelId> slowed;        // new ids
  std::vector<ChannelId> gained;        // new ids, of those that are new or faster
  bool has_gains = false;               // a switch or cable is new, or a cable is faster
  bool has_losses = false;              // a cable is gone or slower

  // A LID that moves to another port is in both.
  std::vector<Destination> arrived;
  std::vector<Destination> departed;  // with old indexes
};

}  // namespace ibsmd::routing
