#pragma once

#include <vector>

#include "sm/routing/network.hpp"

namespace ibsmd::routing {

// How one fabric differs from an earlier one. Switches are matched by GUID, and cables by both their ends.
struct Change {
  Change(const Graph& old_graph, const Network& old_network, const Graph& graph, const Network& network);

  std::vector<SwitchIndex> old_switch;  // by new index; kNoSwitch for one that is new
  std::vector<SwitchIndex> new_switch;  // by old index
  std::vector<ChannelId> new_channel;   // by old id; kNoChannel for one that is lost
  std::vector<ChannelId> slowed;        // new ids
  bool has_gains = false;               // a switch or cable is new, or a cable is faster
  bool has_losses = false;              // a cable is gone or slower

  // A LID that moves to another port is in both.
  std::vector<Destination> arrived;
  std::vector<Destination> departed;  // with old indexes
};

}  // namespace ibsmd::routing
