#pragma once

#include <array>
#include <bit>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "sm/routing/routes.hpp"

// The verifier reads only the graph and the tables, and shares no logic with the engines.
namespace ibsmd::routing {

// The routes that are judged.
struct Scope {
  // True: every LID is reached from every switch, and all that traffic is free of credit loops.
  // False: hosts reach every LID, `manager` and every switch reach each other, and the traffic between hosts
  // is free of credit loops, strays included. If `manager` is not known, every switch must reach every host.
  bool all_traffic = true;
  Lid manager;
};

// For each switch and port, the ports of the next switch by which that port's traffic may go on.
using PortSet = std::array<std::uint64_t, 4>;
using Turns = std::vector<std::vector<PortSet>>;

struct Verdict {
  enum class Kind : std::uint8_t { kSound, kStopped, kUnreachable, kForwardingLoop, kBadVl, kCreditLoop };

  Kind kind = Kind::kSound;
  std::string problem;                 // names the switches and ports
  std::shared_ptr<const Turns> turns;  // of sound routes: those on VL 0

  bool is_sound() const { return kind == Kind::kSound; }
};

// A credit loop is reported only when nothing worse is wrong.
Verdict verify(const Routes& routes, const Scope& scope = {}, const std::stop_token& stop = {});

// As verify() over all traffic, but reads only what differs from `before`, whose verdict gave `turns`.
Verdict verify_change(const Routes& routes, const Routes& before, const Turns& turns,
                      const std::stop_token& stop = {});

Turns no_turns(const Graph& graph);
// Adds those of a multicast tree that has these ports at a switch: from each of its trunks to each other.
// Returns whether any was new.
bool add_multicast_turns(const Graph& graph, SwitchIndex at, const PortSet& ports, Turns& turns);
// The verdict on routes and trees that arrive, share a VL, and make these turns.
Verdict judge_turns(const Graph& graph, Turns turns);

inline void insert(PortSet& ports, PortNumber port) { ports[port / 64] |= std::uint64_t{1} << port % 64; }
inline void erase(PortSet& ports, PortNumber port) { ports[port / 64] &= ~(std::uint64_t{1} << port % 64); }
inline bool contains(const PortSet& ports, PortNumber port) {
  return (ports[port / 64] >> port % 64 & 1) != 0;
}

// Calls visit(port) for each member.
template <class Visit>
void for_each_port(const PortSet& ports, Visit visit) {
  for (std::size_t word = 0; word < ports.size(); ++word) {
    for (std::uint64_t bits = ports[word]; bits != 0; bits &= bits - 1) {
      visit(static_cast<PortNumber>(word * 64 + std::countr_zero(bits)));
    }
  }
}

}  // namespace ibsmd::routing
