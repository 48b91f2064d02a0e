#include "fabrics.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace ibsmd::routing::fabrics {
namespace {

constexpr std::uint8_t kVls = 8;

int below(std::mt19937& random, std::size_t limit) { return static_cast<int>(random() % limit); }

PortNumber add_port(Graph& graph, SwitchIndex at) {
  graph.switches[at].trunks.emplace_back();
  return static_cast<PortNumber>(graph.switches[at].trunks.size() - 1);
}

Lid take_lids(Graph& graph, std::uint8_t lmc) {
  const std::size_t count = std::size_t{1} << lmc;
  const Lid base = lid_at((graph.top_lid.value / count + 1) * count);
  graph.top_lid = base + (count - 1);
  return base;
}

bool is_connected(const Graph& graph) {
  std::set<SwitchIndex> seen{0};
  for (std::vector<SwitchIndex> pending{0}; !pending.empty();) {
    const SwitchIndex at = pending.back();
    pending.pop_back();
    for (const Trunk& trunk : graph.switches[at].trunks) {
      if (trunk.peer != kNoSwitch && seen.insert(trunk.peer).second) pending.push_back(trunk.peer);
    }
  }
  return seen.size() == graph.switches.size();
}

Graph numbered(Graph graph) {
  number_lids(graph);
  return graph;
}

Graph any_shape(std::mt19937& random) {
  switch (below(random, 6)) {
    case 0:
      return two_level_tree(2 + below(random, 6), 1 + below(random, 4), 1 + below(random, 4));
    case 1:
      return three_level_tree(4);
    case 2:
      return torus({2 + below(random, 4), 1 + below(random, 5)}, 1 + below(random, 2));
    case 3:
      return dragonfly(2 + below(random, 2), 1, 1 + below(random, 2));
    case 4:
      return irregular(13, 3 + below(random, 2), 1 + below(random, 2), random);
    default:
      return irregular(1 + below(random, 20), 2 + below(random, 3), below(random, 3), random);
  }
}

void scatter_lids(Graph& graph, std::mt19937& random) {
  const auto lmc = static_cast<std::uint8_t>(below(random, 4) == 0 ? 2 : 0);
  std::vector<std::size_t> places(graph.endpoints.size() + graph.switches.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, random);
  graph.top_lid = Lid();
  for (const std::size_t place : places) {
    graph.top_lid = graph.top_lid + below(random, 5);
    if (place < graph.switches.size()) {
      graph.switches[place].lid = below(random, 20) == 0 ? Lid() : take_lids(graph, 0);
    } else {
      graph.endpoints[place - graph.switches.size()].lmc = lmc;
      graph.endpoints[place - graph.switches.size()].lid = take_lids(graph, lmc);
    }
  }
}

std::vector<Endpoint> hosts_of(const Graph& graph) {
  std::vector<Endpoint> hosts;
  std::ranges::copy_if(graph.endpoints, std::back_inserter(hosts), &Endpoint::is_host);
  return hosts;
}

double share(const Routes& routes, const std::vector<Endpoint>& senders,
             const std::vector<Endpoint>& receivers) {
  std::vector<std::vector<Hop>> paths;
  std::map<Hop, int> flows;
  for (std::size_t i = 0; i < senders.size(); ++i) {
    for (const Hop hop : paths.emplace_back(path(routes, senders[i].leaf, receivers[i].lid))) ++flows[hop];
  }
  double total = 0;
  for (const auto& hops : paths) {
    int busiest = 1;
    for (const Hop hop : hops) busiest = std::max(busiest, flows[hop]);
    total += 1.0 / busiest;
  }
  return total / static_cast<double>(paths.size());
}

// Buffers that wait for nothing drain, until none are left or the rest wait for each other.
bool has_cycle(std::set<std::pair<Hop, Hop>> waits) {
  for (std::size_t drained = 1; drained > 0;) {
    std::set<Hop> waiting;
    for (const auto& wait : waits) waiting.insert(wait.first);
    drained = std::erase_if(waits, [&](const auto& wait) { return !waiting.contains(wait.second); });
  }
  return !waits.empty();
}

}  // namespace

SwitchIndex add_switch(Graph& graph, std::string name, int hosts) {
  const auto at = static_cast<SwitchIndex>(graph.switches.size());
  const Guid guid(graph.switches.empty() ? 0x1000 : graph.switches.back().guid.value + 1);
  graph.switches.push_back({guid, take_lids(graph, 0), std::move(name), {Trunk()}});
  for (int i = 0; i < hosts; ++i) add_endpoint(graph, at);
  return at;
}

Endpoint& add_endpoint(Graph& graph, SwitchIndex leaf, std::uint8_t lmc) {
  const PortNumber port = add_port(graph, leaf);
  const Endpoint endpoint{Guid(graph.switches[leaf].guid.value << 8 | port), take_lids(graph, lmc), lmc, leaf,
                          port};
  return *graph.endpoints.insert(std::ranges::upper_bound(graph.endpoints, leaf, {}, &Endpoint::leaf),
                                 endpoint);
}

void add_cable(Graph& graph, SwitchIndex one, SwitchIndex other, std::uint16_t gbps) {
  const PortNumber near = add_port(graph, one);
  const PortNumber far = add_port(graph, other);
  graph.switches[one].trunks[near] = {other, far, kVls, gbps};
  graph.switches[other].trunks[far] = {one, near, kVls, gbps};
}

void number_lids(Graph& graph, std::uint8_t lmc) {
  graph.top_lid = Lid();
  for (Endpoint& endpoint : graph.endpoints) {
    endpoint.lmc = lmc;
    endpoint.lid = take_lids(graph, lmc);
  }
  for (Switch& each : graph.switches) each.lid = take_lids(graph, 0);
}

Graph two_level_tree(int leaves, int spines, int hosts_per_leaf) {
  Graph graph;
  for (int leaf = 0; leaf < leaves; ++leaf) add_switch(graph, fmt::format("leaf{}", leaf), hosts_per_leaf);
  for (int spine = 0; spine < spines; ++spine) {
    const SwitchIndex at = add_switch(graph, fmt::format("spine{}", spine));
    for (int leaf = 0; leaf < leaves; ++leaf) add_cable(graph, leaf, at);
  }
  return numbered(std::move(graph));
}

Graph three_level_tree(int radix) {
  const int half = radix / 2;
  Graph graph;
  for (int core = 0; core < half * half; ++core)
    add_switch(graph, fmt::format("core{}.{}", core / half, core % half));
  for (int pod = 0; pod < radix; ++pod) {
    const auto first_leaf = static_cast<SwitchIndex>(graph.switches.size());
    for (int leaf = 0; leaf < half; ++leaf) add_switch(graph, fmt::format("leaf{}.{}", pod, leaf), half);
    for (int plane = 0; plane < half; ++plane) {
      const SwitchIndex spine = add_switch(graph, fmt::format("spine{}.{}", pod, plane));
      for (int leaf = 0; leaf < half; ++leaf) add_cable(graph, first_leaf + leaf, spine);
      for (int core = 0; core < half; ++core) add_cable(graph, spine, plane * half + core);
    }
  }
  return numbered(std::move(graph));
}

Graph torus(const std::vector<int>& sizes, int hosts_per_switch) {
  const int count = std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies());
  Graph graph;
  for (int at = 0; at < count; ++at) add_switch(graph, fmt::format("switch{}", at), hosts_per_switch);
  int stride = 1;
  for (const int size : sizes) {
    for (int at = 0; at < count && size > 1; ++at) {
      add_cable(graph, at, at / stride % size == size - 1 ? at - stride * (size - 1) : at + stride);
    }
    stride *= size;
  }
  return numbered(std::move(graph));
}

Graph dragonfly(int group_size, int hosts_per_switch, int global_cables) {
  const int groups = group_size * global_cables + 1;
  Graph graph;
  for (int at = 0; at < groups * group_size; ++at) {
    add_switch(graph, fmt::format("switch{}", at), hosts_per_switch);
    for (int mate = at - at % group_size; mate < at; ++mate) add_cable(graph, mate, at);
  }
  // The next switch of a group that has a global port free.
  std::vector<int> used(groups);
  const auto next_in = [&](int group) { return group * group_size + used[group]++ / global_cables; };
  for (int group = 0; group < groups; ++group) {
    for (int other = 0; other < group; ++other) add_cable(graph, next_in(other), next_in(group));
  }
  return numbered(std::move(graph));
}

Graph irregular(int switches, int degree, int hosts_per_switch, std::mt19937& random) {
  Graph graph = torus({switches}, hosts_per_switch);
  std::vector<SwitchIndex> ends;
  for (int at = 0; at < switches; ++at) ends.insert(ends.end(), degree - 2, at);
  std::ranges::shuffle(ends, random);
  for (std::size_t i = 1; i < ends.size(); i += 2) add_cable(graph, ends[i - 1], ends[i]);
  return graph;
}

Graph tangle(int switches, std::mt19937& random) {
  Graph graph;
  for (int at = 0; at < switches; ++at) {
    add_switch(graph, fmt::format("switch{}", at), below(random, 4));
    if (at > 0) add_cable(graph, below(random, at), at);
  }
  for (int extra = below(random, 2 * switches); extra > 0; --extra) {
    const int one = below(random, switches);
    add_cable(graph, one, below(random, switches));
  }
  scatter_lids(graph, random);
  return graph;
}

Graph awkward(std::mt19937& random) {
  Graph graph = any_shape(random);
  const auto any_switch = [&] { return below(random, graph.switches.size()); };
  for (int extra = below(random, 3); extra > 0; --extra) {
    const int one = any_switch();
    add_cable(graph, one, any_switch(), 25);
  }
  for (int extra = below(random, 4); extra > 0; --extra)
    add_endpoint(graph, any_switch()).is_host = extra == 1;
  for (int faults = below(random, 5); faults > 0; --faults) damage(graph, random);
  scatter_lids(graph, random);
  return graph;
}

SwitchIndex named(const Graph& graph, std::string_view name) {
  const auto found = std::ranges::find(graph.switches, name, &Switch::name);
  if (found == graph.switches.end()) throw std::invalid_argument(fmt::format("no switch {}", name));
  return static_cast<SwitchIndex>(found - graph.switches.begin());
}

PortNumber port_towards(const Graph& graph, SwitchIndex from, SwitchIndex to) {
  const auto& trunks = graph.switches[from].trunks;
  return static_cast<PortNumber>(std::ranges::find(trunks, to, &Trunk::peer) - trunks.begin());
}

void unplug(Graph& graph, SwitchIndex at, PortNumber port) {
  const Trunk trunk = std::exchange(graph.switches[at].trunks.at(port), {});
  if (trunk.peer != kNoSwitch) graph.switches[trunk.peer].trunks[trunk.peer_port] = {};
}

void unplug(Graph& graph, std::string_view one, std::string_view other) {
  unplug(graph, named(graph, one), port_towards(graph, named(graph, one), named(graph, other)));
}

void remove_switch(Graph& graph, SwitchIndex gone) {
  graph.switches.erase(graph.switches.begin() + gone);
  for (Switch& each : graph.switches) {
    for (Trunk& trunk : each.trunks) {
      if (trunk.peer == gone) trunk = {};
      if (trunk.peer != kNoSwitch && trunk.peer > gone) --trunk.peer;
    }
  }
  std::erase_if(graph.endpoints, [&](const Endpoint& endpoint) { return endpoint.leaf == gone; });
  for (Endpoint& endpoint : graph.endpoints) endpoint.leaf -= endpoint.leaf > gone ? 1 : 0;
}

void damage(Graph& graph, std::mt19937& random) {
  Graph damaged = graph;
  const SwitchIndex at = below(random, graph.switches.size());
  if (graph.switches.size() > 1 && below(random, 6) == 0) {
    remove_switch(damaged, at);
  } else {
    unplug(damaged, at, static_cast<PortNumber>(below(random, graph.switches[at].trunks.size())));
  }
  if (is_connected(damaged)) graph = std::move(damaged);
}

Outcome route_copy(const Graph& graph, const Options& options, const SharedRoutes& previous) {
  return route(std::make_shared<const Graph>(graph), options, previous, {});
}

std::vector<Hop> path(const Routes& routes, SwitchIndex from, Lid to) {
  const Graph& graph = *routes.graph;
  std::vector<Hop> hops;
  for (SwitchIndex at = from; hops.size() <= graph.switches.size();) {
    const Switch& here = graph.switches[at];
    const PortNumber port = routes.tables[at]->at(to.value);
    if (port < here.trunks.size() && here.trunks[port].peer != kNoSwitch) {
      hops.push_back({at, port});
      at = here.trunks[port].peer;
      continue;
    }
    const auto is_target = [&](const Endpoint& each) {
      return each.leaf == at && each.leaf_port == port && each.lid.value == to.value >> each.lmc << each.lmc;
    };
    if (port == 0 ? here.lid == to : std::ranges::any_of(graph.endpoints, is_target)) return hops;
    break;
  }
  throw std::runtime_error(fmt::format("LID {} is not reached from {}", to, graph.switches[from].name));
}

bool can_deadlock(const Routes& routes, bool hosts_only) {
  const Graph& graph = *routes.graph;
  std::vector<Endpoint> ends = hosts_only ? hosts_of(graph) : graph.endpoints;
  for (SwitchIndex at = 0; at < graph.switches.size() && !hosts_only; ++at) {
    ends.push_back({.lid = graph.switches[at].lid, .leaf = at});
  }
  std::set<SwitchIndex> sources;
  for (const Endpoint& end : ends) sources.insert(end.leaf);

  std::vector<std::set<std::pair<Hop, Hop>>> waits(routes.vls);
  for (const SwitchIndex source : sources) {
    for (const Endpoint& end : ends) {
      auto& vl = waits.at(routes.service_level(source, end.leaf).value);
      for (std::size_t offset = 0; end.lid != Lid() && offset < 1U << end.lmc; ++offset) {
        const std::vector<Hop> hops = path(routes, source, end.lid + offset);
        for (std::size_t i = 1; i < hops.size(); ++i) vl.emplace(hops[i - 1], hops[i]);
      }
    }
  }
  return std::ranges::any_of(waits, has_cycle);
}

double shift_share(const Routes& routes, std::size_t shift) {
  const std::vector<Endpoint> senders = hosts_of(*routes.graph);
  std::vector<Endpoint> receivers = senders;
  std::ranges::rotate(receivers, receivers.begin() + static_cast<std::ptrdiff_t>(shift));
  return share(routes, senders, receivers);
}

double random_share(const Routes& routes) {
  constexpr int kRounds = 60;
  const std::vector<Endpoint> senders = hosts_of(*routes.graph);
  std::vector<Endpoint> receivers = senders;
  std::mt19937 random(7);
  double total = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::ranges::shuffle(receivers, random);
    total += share(routes, senders, receivers);
  }
  return total / kRounds;
}

std::size_t changed_blocks(const Routes& before, const Routes& after) {
  std::size_t count = 0;
  for (SwitchIndex at = 0; at < after.tables.size(); ++at) {
    const Table& table = *after.tables[at];
    const Table& old = *before.tables.at(find_switch(*before.graph, after.graph->switches[at].guid));
    for (std::size_t first = 0; first < table.size(); first += kLidsPerBlock) {
      const bool is_same =
          first < old.size() && std::equal(&table[first], &table[first] + kLidsPerBlock, &old[first]);
      count += is_same ? 0 : 1;
    }
  }
  return count;
}

}  // namespace ibsmd::routing::fabrics
