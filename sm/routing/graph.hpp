#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "vendor/wire/types.hpp"

namespace ibsmd::routing {

using SwitchIndex = std::uint32_t;
inline constexpr SwitchIndex kNoSwitch = std::numeric_limits<SwitchIndex>::max();

// What leaves a switch port towards another switch. Both ends describe the same cable.
struct Trunk {
  SwitchIndex peer = kNoSwitch;
  PortNumber peer_port = 0;
  std::uint8_t vls = 1;  // operational data VLs
  std::uint16_t gbps = 0;
  bool avoided = false;  // drained, if either end says so: used only where nothing else connects

  friend bool operator==(const Trunk&, const Trunk&) = default;
};

struct Switch {
  Guid guid;
  Lid lid;  // zero if the LIDs ran out
  std::string name;
  std::vector<Trunk> trunks;  // by port number, from 0; `peer` is kNoSwitch on every other kind of port
  // An Active port leads to a node that is left out, from which the packets of hosts may still come.
  bool has_strays = false;

  friend bool operator==(const Switch&, const Switch&) = default;
};

// The port of an adapter or router.
struct Endpoint {
  Guid guid;
  Lid lid;
  std::uint8_t lmc = 0;
  SwitchIndex leaf = kNoSwitch;
  PortNumber leaf_port = 0;
  // False for an adapter built into a switch, which must be reached but should not weigh on the balance.
  bool is_host = true;

  friend bool operator==(const Endpoint&, const Endpoint&) = default;
};

// All that routing knows of a fabric. The switches are connected, or there are none.
struct Graph {
  std::vector<Switch> switches;     // by GUID, so that no result depends on the order of discovery
  std::vector<Endpoint> endpoints;  // by leaf, then leaf port
  Lid top_lid;

  friend bool operator==(const Graph&, const Graph&) = default;
};

bool has_avoided_trunk(const Graph& graph);
// kNoSwitch if there is none.
SwitchIndex find_switch(const Graph& graph, Guid guid);
// For each switch of `from`, its index in `to`.
std::vector<SwitchIndex> match_switches(const Graph& from, const Graph& to);

}  // namespace ibsmd::routing
