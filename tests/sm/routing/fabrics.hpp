#pragma once

#include <memory>
#include <random>
#include <string_view>
#include <vector>

#include "sm/routing/router.hpp"

// Graphs to route, and ways to judge routes that owe nothing to the engines or the verifier.
namespace ibsmd::routing::fabrics {

using SharedRoutes = std::shared_ptr<const Routes>;

SwitchIndex add_switch(Graph& graph, std::string name, int hosts = 0);
// With the next free LIDs.
Endpoint& add_endpoint(Graph& graph, SwitchIndex leaf, std::uint8_t lmc = 0);
void add_cable(Graph& graph, SwitchIndex one, SwitchIndex other, std::uint16_t gbps = 100);
// Gives out all LIDs afresh: endpoints in order, then switches.
void number_lids(Graph& graph, std::uint8_t lmc = 0);

// Switches are named leaf0, spine0.
Graph two_level_tree(int leaves, int spines, int hosts_per_leaf);
// Switches are named leaf<pod>.<n>, spine<pod>.<plane> and core<plane>.<n>.
Graph three_level_tree(int radix);
Graph torus(const std::vector<int>& sizes, int hosts_per_switch);
Graph dragonfly(int group_size, int hosts_per_switch, int global_cables);
// A ring with random chords.
Graph irregular(int switches, int degree, int hosts_per_switch, std::mt19937& random);
// A random tree with more cables at random, some doubled or to the same switch, and 0 to 3 hosts on a switch.
Graph tangle(int switches, std::mt19937& random);
// One of the regular shapes or an irregular one, small, with lost and doubled cables, self-loops, odd rates,
// LMC and scattered LIDs.
Graph awkward(std::mt19937& random);

SwitchIndex named(const Graph& graph, std::string_view name);
PortNumber port_towards(const Graph& graph, SwitchIndex from, SwitchIndex to);
void unplug(Graph& graph, SwitchIndex at, PortNumber port);
void unplug(Graph& graph, std::string_view one, std::string_view other);
void remove_switch(Graph& graph, SwitchIndex gone);
// Unplugs a cable or removes a switch, unless that would split the fabric.
void damage(Graph& graph, std::mt19937& random);

Outcome route_copy(const Graph& graph, const Options& options = {}, const SharedRoutes& previous = nullptr);

struct Hop {
  SwitchIndex at;
  PortNumber port;

  friend auto operator<=>(const Hop&, const Hop&) = default;
};

// The cables that a packet crosses. Throws if it is not delivered.
std::vector<Hop> path(const Routes& routes, SwitchIndex from, Lid to);
// Whether the traffic on some VL can deadlock. Throws if any of it is not delivered.
bool can_deadlock(const Routes& routes, bool hosts_only = false);
// The mean share of a cable that a flow gets when each host sends to the one `shift` places on.
double shift_share(const Routes& routes, std::size_t shift);
double random_share(const Routes& routes);
std::size_t changed_blocks(const Routes& before, const Routes& after);

}  // namespace ibsmd::routing::fabrics
