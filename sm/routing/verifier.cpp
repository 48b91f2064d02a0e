#include "sm/routing/verifier.hpp"

#include <algorithm>
#include <cstring>

#include <boost/dynamic_bitset.hpp>
#include <fmt/format.h>

#include "sm/routing/credit_loop.hpp"

namespace ibsmd::routing {
namespace {

using Kind = Verdict::Kind;
using Blocks = boost::dynamic_bitset<>;

// Where a LID must leave the fabric.
struct Exit {
  SwitchIndex at = kNoSwitch;
  PortNumber port = 0;
  bool is_host = false;
};

std::vector<Exit> exits_by_lid(const Graph& graph) {
  std::vector<Exit> exits(table_length(graph));
  for (SwitchIndex at = 0; at < graph.switches.size(); ++at) exits.at(graph.switches[at].lid.value) = {at};
  for (const Endpoint& endpoint : graph.endpoints) {
    for (std::size_t offset = 0; endpoint.lid != Lid() && offset < 1U << endpoint.lmc; ++offset) {
      exits.at(endpoint.lid.value + offset) = {endpoint.leaf, endpoint.leaf_port, endpoint.is_host};
    }
  }
  exits[0] = {};
  return exits;
}

Trunk trunk_at(const Switch& each, std::size_t port) {
  return port < each.trunks.size() ? each.trunks[port] : Trunk();
}

void insert(PortSet& ports, PortNumber port) { ports[port / 64] |= std::uint64_t{1} << port % 64; }

Verdict judge_turns(const Graph& graph, Turns turns) {
  if (const auto cycle = find_credit_loop(graph, turns)) return {Kind::kCreditLoop, "credit loop: " + *cycle};
  return {.turns = std::make_shared<const Turns>(std::move(turns))};
}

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

// The thorough proof, which follows each route to its end and so can say what is wrong.
class RouteWalk {
 public:
  RouteWalk(const Routes& routes, const Scope& scope)
      : routes_(routes),
        switches_(routes.graph->switches),
        scope_(scope),
        exits_(exits_by_lid(*routes.graph)),
        has_hosts_(switches_.size()),
        arrives_(switches_.size()),
        turns_(routes.lanes, no_turns(*routes.graph)),
        counted_(routes.lanes, std::vector<std::size_t>(switches_.size())) {
    for (const Exit& exit : exits_) {
      if (exit.is_host) has_hosts_[exit.at] = true;
    }
    if (scope.manager.value < exits_.size()) manager_switch_ = exits_[scope.manager.value].at;
  }

  Verdict run(const std::stop_token& stop) {
    for (std::size_t lid = 1; lid < exits_.size(); ++lid) {
      if (stop.stop_requested()) return {Kind::kStopped, "stopped"};
      if (exits_[lid].at == kNoSwitch) continue;
      if (Verdict verdict = check_lid(lid); !verdict.is_sound()) return verdict;
    }
    if (turns_.size() == 1) return judge_turns(*routes_.graph, std::move(turns_[0]));
    for (std::size_t lane = 0; lane < turns_.size(); ++lane) {
      if (const auto cycle = find_credit_loop(*routes_.graph, turns_[lane])) {
        return {Kind::kCreditLoop, fmt::format("credit loop on lane {}: {}", lane, *cycle)};
      }
    }
    return {};
  }

 private:
  PortNumber port_at(SwitchIndex at, std::size_t lid) const { return (*routes_.tables[at])[lid]; }

  Verdict check_lid(std::size_t lid) {
    const bool needed_by_all =
        scope_.all_traffic ||
        (manager_switch_ == kNoSwitch ? exits_[lid].is_host : lid == scope_.manager.value);
    for (SwitchIndex source = 0; source < switches_.size(); ++source) {
      if (!needed_by_all && !has_hosts_[source] && source != manager_switch_) continue;
      if (Verdict verdict = follow(source, lid); !verdict.is_sound()) return verdict;
      if (!scope_.all_traffic && !(has_hosts_[source] && exits_[lid].is_host)) continue;
      if (Verdict verdict = count_turns(source, lid); !verdict.is_sound()) return verdict;
    }
    return {};
  }

  Verdict follow(SwitchIndex source, std::size_t lid) {
    path_.clear();
    for (SwitchIndex at = source; arrives_[at] != lid;) {
      path_.push_back(at);
      const PortNumber port = port_at(at, lid);
      if (at == exits_[lid].at && port == exits_[lid].port) break;
      const SwitchIndex next = trunk_at(switches_[at], port).peer;
      if (next == kNoSwitch) return dead_end(at, lid);
      if (path_.size() > switches_.size()) return forwarding_loop(at, lid);
      at = next;
    }
    for (const SwitchIndex at : path_) arrives_[at] = lid;
    return {};
  }

  Verdict count_turns(SwitchIndex source, std::size_t lid) {
    const std::size_t lane = routes_.service_level(source, exits_[lid].at).value;
    if (lane >= turns_.size() || routes_.service_level(exits_[lid].at, source).value != lane) {
      return {Kind::kBadLane, fmt::format("{} and {} have no common service level",
                                          name_of(switches_[source]), name_of(switches_[exits_[lid].at]))};
    }
    for (SwitchIndex at = source; at != exits_[lid].at && counted_[lane][at] != lid;) {
      counted_[lane][at] = lid;
      const PortNumber port = port_at(at, lid);
      const Trunk& trunk = switches_[at].trunks[port];
      if (lane > 0 && lane >= trunk.lanes) {
        return {Kind::kBadLane, fmt::format("{} port {} lacks lane {}", name_of(switches_[at]), port, lane)};
      }
      insert(turns_[lane][at][port], port_at(trunk.peer, lid));
      at = trunk.peer;
    }
    return {};
  }

  Verdict dead_end(SwitchIndex at, std::size_t lid) const {
    const PortNumber port = port_at(at, lid);
    const std::string name = name_of(switches_[at]);
    return {Kind::kUnreachable,
            port == kNoRoute
                ? fmt::format("{} has no route to LID {}", name, lid)
                : fmt::format("{} sends LID {} to port {}, which does not lead there", name, lid, port)};
  }

  Verdict forwarding_loop(SwitchIndex start, std::size_t lid) const {
    std::string text = fmt::format("forwarding loop for LID {}: ", lid);
    SwitchIndex at = start;
    do {
      text += fmt::format("{} port {} -> ", name_of(switches_[at]), port_at(at, lid));
      at = switches_[at].trunks[port_at(at, lid)].peer;
    } while (at != start);
    return {Kind::kForwardingLoop, text + name_of(switches_[start])};
  }

  const Routes& routes_;
  const std::vector<Switch>& switches_;
  Scope scope_;
  std::vector<Exit> exits_;
  std::vector<bool> has_hosts_;
  SwitchIndex manager_switch_ = kNoSwitch;
  std::vector<SwitchIndex> path_;
  std::vector<std::size_t> arrives_;               // by switch: the last LID known to arrive from it
  std::vector<Turns> turns_;                       // by lane
  std::vector<std::vector<std::size_t>> counted_;  // by lane and switch: the last LID whose turns are in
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
  return RouteWalk(routes, scope).run(stop);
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
