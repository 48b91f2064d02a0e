#pragma once

#include "sm/routing/dependencies.hpp"
#include "sm/routing/spanning_tree.hpp"

namespace ibsmd::routing {

// Multicast shares its buffers with unicast. This is where its trees can go without closing a credit loop.
struct MulticastRoom {
  ChannelOrder order;     // allows every turn of the unicast routes
  SpanningTree backbone;  // reaches every switch within that order

  // For routes that are allowed to deadlock.
  static MulticastRoom anywhere(const Network& network);
};

// Nothing if no tree within `order` is found to reach every switch. Up*/down* always has one.
std::optional<SpanningTree> find_backbone(const Network& network, const ChannelOrder& order);

// Beside routes that make `turns`, which have no cycle. Nothing unless `order` will do as it is.
std::optional<MulticastRoom> multicast_room_within(const Network& network, const Turns& turns,
                                                   const ChannelOrder& order);
// The same, in any order, but as near to `preferred` as can be.
// Nothing if every tree that is tried would close a cycle.
std::optional<MulticastRoom> find_multicast_room(const Network& network, const Turns& turns,
                                                 const ChannelOrder& preferred);

inline constexpr std::string_view kNoRoomForMulticast =
    "credit loop: each multicast tree that was tried closes one";

Turns with_backbone(const Network& network, Turns turns, const SpanningTree& backbone);

}  // namespace ibsmd::routing
