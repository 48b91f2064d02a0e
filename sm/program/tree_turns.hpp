// The multicast tables as they are, which need not be trees: a switch forwards a packet whichever port it
// came by.
#pragma once

#include <map>

#include "sm/routing/dependencies.hpp"

namespace ibsmd::sm {

// Those of one switch's multicast table, by MLID.
using MftEntries = std::map<Lid, routing::PortSet>;

bool trees_keep_to(const routing::Network& network, const routing::ChannelOrder& order,
                   const std::vector<MftEntries>& tables);
void add_tree_turns(const routing::Network& network, const std::vector<MftEntries>& tables,
                    routing::Turns& turns);

// The tables without the ports that lead to `strays`, or to a turn that `order` forbids.
std::vector<MftEntries> cut_to_fit(const routing::Network& network, const routing::ChannelOrder& order,
                                   const std::vector<routing::PortSet>& strays,
                                   const std::vector<MftEntries>& tables);

}  // namespace ibsmd::sm
