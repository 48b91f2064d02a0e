#include <set>

#include <gtest/gtest.h>

#include "fabrics.hpp"
#include "sm/multicast/trees.hpp"
#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::sm::multicast {
namespace {

namespace fabrics = routing::fabrics;
using routing::Graph;
using routing::SwitchIndex;
using Deliveries = std::multiset<std::pair<SwitchIndex, PortNumber>>;

Attachment attachment_of(const routing::Endpoint& host) { return {host.leaf, host.leaf_port}; }

// Where a packet leaves the switches. One that loops is given up, and leaves nowhere.
Deliveries flood(const Graph& graph, Forwarding tables, const Attachment& sender) {
  Deliveries deliveries;
  std::vector<std::pair<SwitchIndex, PortNumber>> arrivals{{sender.at, sender.port}};
  for (std::size_t next = 0; next < arrivals.size(); ++next) {
    if (next == graph.switches.size()) return {};
    const auto [at, in] = arrivals[next];
    const routing::Switch& node = graph.switches[at];
    for (PortNumber out = 1; out < kNoRoute; ++out) {
      if (out == in || !routing::contains(tables[node.guid], out)) continue;
      if (out < node.trunks.size() && node.trunks[out].peer != routing::kNoSwitch) {
        arrivals.emplace_back(node.trunks[out].peer, node.trunks[out].peer_port);
      } else {
        deliveries.emplace(at, out);
      }
    }
  }
  return deliveries;
}

void expect_delivery(const Graph& graph, const Forwarding& tables, const std::vector<Attachment>& members) {
  for (const Attachment& sender : members) {
    Deliveries wanted;
    for (const Attachment& member : members) {
      if (member.receives && &member != &sender) wanted.emplace(member.at, member.port);
    }
    EXPECT_EQ(flood(graph, tables, sender), wanted);
  }
}

// One group's tree, as the fabric and its members change.
struct OneGroup {
  const Forwarding& update(const Graph& graph, const std::vector<Attachment>& members) {
    routes = fabrics::route_copy(graph, {}, routes).routes;
    return tree = grow_tree(*routes, mlid, members, tree, Keep::kWithinOrder);
  }

  Lid mlid = kFirstMulticastLid;
  fabrics::SharedRoutes routes;
  Forwarding tree;
};

std::vector<Attachment> some_members(const Graph& graph, std::mt19937& random) {
  std::vector<Attachment> members;
  for (const routing::Endpoint& host : graph.endpoints) {
    if (random() % 3 == 0) members.push_back({host.leaf, host.leaf_port, random() % 4 != 0});
  }
  return members;
}

TEST(MulticastTrees, EachReceiverGetsOneCopyAsMembersComeAndCablesGo) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Graph graph = fabrics::irregular(10, 3, 2, random);
    OneGroup group{kFirstMulticastLid + seed};
    for (int change = 0; change < 4; ++change, fabrics::damage(graph, random)) {
      const std::vector<Attachment> members = some_members(graph, random);
      expect_delivery(graph, group.update(graph, members), members);
    }
  }
}

TEST(MulticastTrees, ManyTreesTogetherCloseNoCreditLoopBesideAnyEnginesRoutes) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Graph graph = seed % 2 == 0 ? fabrics::awkward(random) : fabrics::torus({4, 5}, 1);
    const std::array engines{"auto", "updn", "minhop", "dor", "dfsssp"};
    const auto routes = fabrics::route_copy(graph, {.engines = {engines[seed % 5]}, .max_vls = 8}).routes;
    routing::Turns turns = *routes->repair_state->turns;
    for (unsigned group = 0; group < 20; ++group) {
      const std::vector<Attachment> members = some_members(graph, random);
      const Forwarding tree = grow_tree(*routes, kFirstMulticastLid + group, members, {}, Keep::kWithinOrder);
      expect_delivery(graph, tree, members);
      for (const auto& [guid, ports] : tree)
        add_multicast_turns(graph, find_switch(graph, guid), ports, turns);
    }
    EXPECT_EQ(judge_turns(graph, turns).problem, "");
  }
}

TEST(MulticastTrees, ATreeReachesNoFurtherThanItsMembersAndKeepsItsBranches) {
  const Graph graph = fabrics::two_level_tree(3, 2, 2);
  OneGroup group;
  std::vector members{attachment_of(graph.endpoints[0]), attachment_of(graph.endpoints[1])};
  EXPECT_EQ(group.update(graph, members).size(), 1);
  members.push_back(attachment_of(graph.endpoints[2]));
  const Forwarding before = group.update(graph, members);
  EXPECT_EQ(before.size(), 3);

  members.push_back(attachment_of(graph.endpoints[4]));
  Forwarding after = group.update(graph, members);
  for (const auto& [guid, ports] : before) EXPECT_EQ(after[guid][0] & ports[0], ports[0]);
  members.pop_back();
  EXPECT_EQ(group.update(graph, members), before);
  EXPECT_TRUE(group.update(graph, {}).empty());
}

TEST(MulticastTrees, GroupsTakeTheSpinesInTurn) {
  const Graph graph = fabrics::two_level_tree(4, 4, 1);
  const std::vector members{attachment_of(graph.endpoints[0]), attachment_of(graph.endpoints[1])};
  std::set<Forwarding> trees;
  for (unsigned group = 0; group < 4; ++group)
    trees.insert(OneGroup{kFirstMulticastLid + group}.update(graph, members));
  EXPECT_EQ(trees.size(), 4);
}

TEST(MulticastTrees, ATreeLeavesADrainedSpine) {
  Graph graph = fabrics::two_level_tree(2, 2, 1);
  const std::vector members{attachment_of(graph.endpoints[0]), attachment_of(graph.endpoints[1])};
  const SwitchIndex spine = fabrics::named(graph, "spine0");
  OneGroup group;
  ASSERT_TRUE(group.update(graph, members).contains(graph.switches[spine].guid));

  for (routing::Trunk& trunk : graph.switches[spine].trunks) {
    if (trunk.peer != routing::kNoSwitch)
      trunk.avoided = graph.switches[trunk.peer].trunks[trunk.peer_port].avoided = true;
  }
  const Forwarding after = group.update(graph, members);
  EXPECT_FALSE(after.contains(graph.switches[spine].guid));
  expect_delivery(graph, after, members);
}

}  // namespace
}  // namespace ibsmd::sm::multicast
