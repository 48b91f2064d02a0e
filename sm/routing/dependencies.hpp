// The channel dependency graph: which channel a packet may wait for while it holds another.
#pragma once

#include "sm/routing/engines/turn_set.hpp"
#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::routing {

// Calls visit(out) for each channel of `network` that `in` turns into.
template <class Visit>
void for_each_turn_from(const Network& network, const Turns& turns, ChannelId in, Visit visit) {
  for_each_port(turns[network[in].from][network[in].port], [&](PortNumber port) {
    if (const ChannelId out = network.out_of(network[in].to, port); out != kNoChannel) visit(out);
  });
}

// Calls visit(turn) for each of the verifier's turns that is between two channels of `network`.
template <class Visit>
void for_each_turn(const Network& network, const Turns& turns, Visit visit) {
  for (const ChannelId in : network.channels())
    for_each_turn_from(network, turns, in, [&](ChannelId out) { visit(Turn{in, out}); });
}

inline void add_turn(const Network& network, Turn turn, Turns& turns) {
  insert(turns[network[turn.in].from][network[turn.in].port], network[turn.out].port);
}

bool allows_all(const Network& network, const ChannelOrder& order, const Turns& turns);

// An order that allows all `turns`, if they have no cycle. If they have, it gives up only turns that
// `preferred`, which must be restricted, forbids.
ChannelOrder sort_channels(const Network& network, const Turns& turns, const ChannelOrder& preferred);

}  // namespace ibsmd::routing
