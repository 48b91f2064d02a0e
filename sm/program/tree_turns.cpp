#include "sm/program/tree_turns.hpp"

namespace ibsmd::sm {
namespace {

// Calls visit(turn) for each that a packet makes next, once it has left by this port.
template <class Visit>
void for_each_next_turn(const routing::Network& network, const std::vector<MftEntries>& tables, Lid mlid,
                        routing::ChannelId in, Visit visit) {
  if (in == routing::kNoChannel) return;
  const auto onward = tables[network[in].to].find(mlid);
  if (onward == tables[network[in].to].end()) return;
  routing::for_each_port(onward->second, [&](PortNumber port) {
    const routing::ChannelId out = network.out_of(network[in].to, port);
    if (out != routing::kNoChannel && out != network[in].reverse) visit(routing::Turn{in, out});
  });
}

template <class Visit>
void for_each_tree_turn(const routing::Network& network, const std::vector<MftEntries>& tables, Visit visit) {
  for (const routing::SwitchIndex at : network.switches()) {
    for (const auto& entry : tables[at]) {
      routing::for_each_port(entry.second, [&](PortNumber port) {
        for_each_next_turn(network, tables, entry.first, network.out_of(at, port), visit);
      });
    }
  }
}

}  // namespace

bool trees_keep_to(const routing::Network& network, const routing::ChannelOrder& order,
                   const std::vector<MftEntries>& tables) {
  bool is_kept = true;
  for_each_tree_turn(network, tables,
                     [&](routing::Turn turn) { is_kept &= order.allows(turn.in, turn.out); });
  return is_kept;
}

void add_tree_turns(const routing::Network& network, const std::vector<MftEntries>& tables,
                    routing::Turns& turns) {
  for_each_tree_turn(network, tables, [&](routing::Turn turn) { add_turn(network, turn, turns); });
}

std::vector<MftEntries> cut_to_fit(const routing::Network& network, const routing::ChannelOrder& order,
                                   const std::vector<routing::PortSet>& strays,
                                   const std::vector<MftEntries>& tables) {
  std::vector<MftEntries> kept(tables.size());
  for (const routing::SwitchIndex at : network.switches()) {
    for (const auto& entry : tables[at]) {
      routing::for_each_port(entry.second, [&](PortNumber port) {
        bool fits = !routing::contains(strays[at], port);
        for_each_next_turn(network, tables, entry.first, network.out_of(at, port),
                           [&](routing::Turn turn) { fits &= order.allows(turn.in, turn.out); });
        if (fits) routing::insert(kept[at][entry.first], port);
      });
    }
  }
  return kept;
}

}  // namespace ibsmd::sm
