#pragma once

#include "sm/routing/dependencies.hpp"

namespace ibsmd::routing {

// The entries of a LID that nobody holds stay, so that its return is free. But hosts go on sending to a peer
// that has gone. So this takes out those that turn against `order`, and adds the others' turns to `turns`.
void confine_stale_entries(const Network& network, const ChannelOrder& order, Routes& routes, Turns& turns);

}  // namespace ibsmd::routing
