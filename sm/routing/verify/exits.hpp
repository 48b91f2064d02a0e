#pragma once

#include <vector>

#include "sm/routing/routes.hpp"

// How the verifier reads a graph. The engines have their own view of it, Network.
namespace ibsmd::routing {

// Where a LID must leave the fabric.
struct Exit {
  SwitchIndex at = kNoSwitch;  // kNoSwitch if the LID is not in use
  PortNumber port = 0;
  bool is_host = false;
};

std::vector<Exit> exits_by_lid(const Graph& graph);

// A table may name a port that the switch lacks.
inline Trunk trunk_at(const Switch& each, std::size_t port) {
  return port < each.trunks.size() ? each.trunks[port] : Trunk();
}

}  // namespace ibsmd::routing
