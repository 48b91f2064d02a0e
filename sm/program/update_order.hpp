#pragma once

#include <stop_token>

#include "sm/program/tree_turns.hpp"

namespace ibsmd::sm {

struct BlockWrite {
  routing::SwitchIndex at = 0;
  std::uint32_t block = 0;
  std::uint64_t held_back = 0;  // a bit for each entry that does not get its new value until a later round
  std::uint64_t cut = 0;        // those of them that lose their old value now
};

// Its writes may land in any order. It must be acknowledged before the next round begins.
using Round = std::vector<BlockWrite>;

// A way from one set of tables to another, on which neither a forwarding loop nor a credit loop forms.
//
// One order of the channels covers the new routes, and the old routes and multicast trees as far as it can.
// What it cannot cover is cut first, which adds no dependency. From then on, every turn keeps to that order.
struct Update {
  std::vector<MftEntries> trees;  // what stays of them; empty if all does
  Round cuts;
  std::vector<Round> moves;  // a block whose entries cannot all wait for each other is in several
};

// What the switches do now, by SwitchIndex.
struct InForce {
  std::vector<routing::SharedTable> tables;
  std::vector<MftEntries> trees;
  std::vector<routing::PortSet> strays;  // ports beyond which anything may happen to a packet
};

Update order_update(const InForce& current, const routing::Routes& wanted, const std::stop_token& stop);

}  // namespace ibsmd::sm
