#include "sm/routing/verify/verifier.hpp"

#include <algorithm>
#include <cstring>

#include <boost/dynamic_bitset.hpp>

#include "sm/routing/verify/credit_loop.hpp"
#include "sm/routing/verify/exits.hpp"
#include "sm/routing/verify/route_walk.hpp"

namespace ibsmd::routing {
namespace {

using Kind = Verdict::Kind;
using Blocks = boost::dynamic_bitset<>;

// The quick proof, which looks just one hop ahead. If each entry leads to another switch or to the
// right exit, and the turns have no cycle, then no packet can circle and so each one arrives.
class EntryCheck {
 public:
  explicit EntryCheck(const Routes& routes) : routes_(routes), exits_(exits_by_lid(*routes.graph)) {
    for (const Exit& exit : exits_) is_used_.push_back(exit.at == kNoSwitch ? 0 : 1);
  }

  const std::vector<Exit>& exits() const { return exits_; }

  // Adds the turns that the given blocks of each switch make. False if an entry leads nowhere.
  bool run(const std::vector<Blocks>& blocks, Turns& turns, const std::stop_token& stop) {
    for (SwitchIndex at = 0; at < blocks.size(); ++at) {
      if (blocks[at].none()) continue;
      if (stop.stop_requested() || !check_switch(at, blocks[at])) return false;
      collect_turns(at, turns[at]);
    }
    return true;
  }

 private:
  static constexpr std::size_t kPorts = 256;

  bool check_switch(SwitchIndex at, const Blocks& blocks) {
    std::array<const PortNumber*, kPorts> next_tables{};
    const auto& trunks = routes_.graph->switches[at].trunks;
    for (std::size_t port = 0; port < trunks.size(); ++port) {
      if (trunks[port].peer != kNoSwitch) next_tables[port] = routes_.tables[trunks[port].peer]->data();
    }
    const PortNumber* const table = routes_.tables[at]->data();
    const std::uint8_t* const is_used = is_used_.data();
    std::uint8_t* const seen = seen_.data();
    for (auto block = blocks.find_first(); block != Blocks::npos; block = blocks.find_next(block)) {
      for (std::size_t lid = block * kLidsPerBlock; lid < (block + 1) * kLidsPerBlock; ++lid) {
        if (is_used[lid] == 0) continue;
        const PortNumber port = table[lid];
        if (const PortNumber* next = next_tables[port]) {
          seen[port * kPorts + next[lid]] = 1;
        } else if (exits_[lid].at != at || exits_[lid].port != port) {
          return false;
        }
      }
    }
    return true;
  }

  void collect_turns(SwitchIndex at, std::vector<PortSet>& turns) {
    const auto& switches = routes_.graph->switches;
    for (std::size_t port = 0; port < turns.size(); ++port) {
      const SwitchIndex peer = switches[at].trunks[port].peer;
      if (peer == kNoSwitch) continue;
      for (std::size_t onward = 0; onward < switches[peer].trunks.size(); ++onward) {
        turns[port][onward / 64] |= std::uint64_t{seen_[port * kPorts + onward]} << onward % 64;
      }
      std::fill_n(&seen_[port * kPorts], kPorts, 0);
    }
  }

  const Routes& routes_;
  std::vector<Exit> exits_;
  std::vector<std::uint8_t> is_used_;
  // A byte for each pair of ports, because setting a byte does not wait for the store before it.
  std::vector<std::uint8_t> seen_ = std::vector<std::uint8_t>(kPorts * kPorts);
};

bool has_whole_tables(const Routes& routes) {
  const std::size_t length = table_length(*routes.graph);
  return routes.tables.size() == routes.graph->switches.size() &&
         std::ranges::all_of(routes.tables,
                             [&](const auto& table) { return table && table->size() >= length; });
}

Blocks differing_blocks(const Table& table, const Table& before, std::size_t count) {
  Blocks blocks(count);
  for (std::size_t block = 0; &table != &before && block < count; ++block) {
    const std::size_t first = block * kLidsPerBlock;
    blocks[block] = first >= before.size() || std::memcmp(&table[first], &before[first], kLidsPerBlock) != 0;
  }
  return blocks;
}

Blocks blocks_with_new_exits(const std::vector<Exit>& exits, const Graph& before,
                             const std::vector<SwitchIndex>& old_index) {
  const std::vector<Exit> old_exits = exits_by_lid(before);
  Blocks blocks(exits.size() / kLidsPerBlock);
  for (std::size_t lid = 0; lid < exits.size(); ++lid) {
    if (exits[lid].at == kNoSwitch) continue;
    const SwitchIndex old_home = old_index[exits[lid].at];
    const bool is_same = lid < old_exits.size() && old_home != kNoSwitch && old_exits[lid].at == old_home &&
                         old_exits[lid].port == exits[lid].port;
    if (!is_same) blocks.set(lid / kLidsPerBlock);
  }
  return blocks;
}

// Copies the turns of the ports that still lead to the same switch. False if any port does not.
bool inherit_turns(const Switch& now, const Switch& before, const std::vector<SwitchIndex>& old_index,
                   const std::vector<PortSet>& old_turns, std::vector<PortSet>& turns) {
  bool is_cabled_alike = true;
  for (std::size_t port = 0; port < std::max(now.trunks.size(), before.trunks.size()); ++port) {
    const SwitchIndex peer = trunk_at(now, port).peer;
    const SwitchIndex old_peer = trunk_at(before, port).peer;
    if (peer == kNoSwitch && old_peer == kNoSwitch) continue;
    if (peer != kNoSwitch && old_peer != kNoSwitch && old_index[peer] == old_peer) {
      turns[port] = old_turns[port];
    } else {
      is_cabled_alike = false;
    }
  }
  return is_cabled_alike;
}

}  // namespace

Verdict verify(const Routes& routes, const Scope& scope, const std::stop_token& stop) {
  if (!has_whole_tables(routes)) return {Kind::kUnreachable, "a switch's table is missing or too short"};
  const Graph& graph = *routes.graph;
  if (scope.all_traffic && routes.levels.empty()) {
    const std::vector all(graph.switches.size(), Blocks(table_length(graph) / kLidsPerBlock).set());
    Turns turns = no_turns(graph);
    if (EntryCheck(routes).run(all, turns, stop)) {
      if (Verdict verdict = judge_turns(graph, std::move(turns)); verdict.is_sound()) return verdict;
    }
  }
  return walk_routes(routes, scope, stop);
}

Verdict verify_change(const Routes& routes, const Routes& before, const Turns& turns,
                      const std::stop_token& stop) {
  if (!has_whole_tables(routes) || !routes.levels.empty()) return verify(routes, {}, stop);
  const Graph& graph = *routes.graph;
  const std::vector<SwitchIndex> old_index = match_switches(graph, *before.graph);
  EntryCheck check(routes);
  const std::size_t block_count = table_length(graph) / kLidsPerBlock;
  std::vector suspect(graph.switches.size(), blocks_with_new_exits(check.exits(), *before.graph, old_index));
  Turns all_turns = no_turns(graph);
  for (SwitchIndex at = 0; at < graph.switches.size(); ++at) {
    const SwitchIndex old = old_index[at];
    if (old == kNoSwitch || !inherit_turns(graph.switches[at], before.graph->switches[old], old_index,
                                           turns[old], all_turns[at])) {
      suspect[at].set();
    }
    // The neighbours of a new switch have a new cable, and so are read whole.
    if (old == kNoSwitch) continue;
    const Blocks changed = differing_blocks(*routes.tables[at], *before.tables[old], block_count);
    if (changed.none()) continue;
    suspect[at] |= changed;
    for (const Trunk& trunk : graph.switches[at].trunks) {
      if (trunk.peer != kNoSwitch) suspect[trunk.peer] |= changed;
    }
  }
  if (check.run(suspect, all_turns, stop)) {
    if (Verdict verdict = judge_turns(graph, std::move(all_turns)); verdict.is_sound()) return verdict;
  }
  // The cycle may need a turn that only the old routes made.
  return verify(routes, {}, stop);
}

}  // namespace ibsmd::routing
