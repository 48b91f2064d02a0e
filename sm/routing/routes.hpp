#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sm/routing/graph.hpp"

namespace ibsmd::routing {

inline constexpr std::size_t kLidsPerBlock = 64;

// One switch's output port for each LID, padded with kNoRoute to whole blocks.
using Table = std::vector<PortNumber>;
// Results share the tables that did not change, so equal pointers mean that nothing need be sent.
using SharedTable = std::shared_ptr<const Table>;

inline std::size_t table_length(const Graph& graph) {
  return (graph.top_lid.value / kLidsPerBlock + 1) * kLidsPerBlock;
}

// The blocks in which `wanted` differs from `current`, which may be shorter.
std::vector<std::uint32_t> changed_blocks(const Table& current, const Table& wanted);

struct RepairState;

// Stands for the engine of routes that were found in the switches.
inline constexpr std::string_view kAdopted = "adopted";

// Verified routes. Immutable once made.
struct Routes {
  std::shared_ptr<const Graph> graph;
  std::vector<SharedTable> tables;                  // by SwitchIndex
  std::string engine;                               // such as "auto"
  std::string topology;                             // such as "3-level fat tree"
  std::uint8_t vls = 1;                             // SL n must travel on VL n, for each n below this
  std::vector<Sl> levels;                           // by pair of switches; empty on one VL
  std::shared_ptr<const RepairState> repair_state;  // what the next repair needs to know

  // The SL for traffic between the endpoints of two switches; the same in both directions.
  Sl service_level(SwitchIndex from, SwitchIndex to) const;
};

}  // namespace ibsmd::routing
