#include <set>

#include <gtest/gtest.h>

#include "fabrics.hpp"
#include "sm/multicast/trees.hpp"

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
      if (out == in || !tables[node.guid][out]) continue;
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

TEST(MulticastTrees, EachReceiverGetsOneCopyAsMembersComeAndCablesGo) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Graph graph = fabrics::irregular(10, 3, 2, random);
    Trees trees;
    for (int change = 0; change < 4; ++change, fabrics::damage(graph, random)) {
      std::vector<Attachment> members;
      for (const routing::Endpoint& host : graph.endpoints) {
        if (random() % 3 == 0) members.push_back({host.leaf, host.leaf_port, random() % 4 != 0});
      }
      trees.set_graph(std::make_shared<Graph>(graph));
      expect_delivery(graph, trees.update(kFirstMulticastLid + seed, members), members);
    }
  }
}

TEST(MulticastTrees, ATreeReachesNoFurtherThanItsMembersAndKeepsItsBranches) {
  const Graph graph = fabrics::two_level_tree(3, 2, 2);
  Trees trees;
  trees.set_graph(std::make_shared<Graph>(graph));
  std::vector members{attachment_of(graph.endpoints[0]), attachment_of(graph.endpoints[1])};
  EXPECT_EQ(trees.update(kFirstMulticastLid, members).size(), 1);
  members.push_back(attachment_of(graph.endpoints[2]));
  const Forwarding before = trees.update(kFirstMulticastLid, members);
  EXPECT_EQ(before.size(), 3);

  members.push_back(attachment_of(graph.endpoints[4]));
  Forwarding after = trees.update(kFirstMulticastLid, members);
  for (const auto& [guid, ports] : before) EXPECT_EQ(after[guid] & ports, ports);
  members.pop_back();
  EXPECT_EQ(trees.update(kFirstMulticastLid, members), before);
  EXPECT_TRUE(trees.update(kFirstMulticastLid, {}).empty());
}

TEST(MulticastTrees, ATreeLeavesADrainedSpine) {
  Graph graph = fabrics::two_level_tree(2, 2, 1);
  const std::vector members{attachment_of(graph.endpoints[0]), attachment_of(graph.endpoints[1])};
  const SwitchIndex spine = fabrics::named(graph, "spine0");
  Trees trees;
  trees.set_graph(std::make_shared<Graph>(graph));
  ASSERT_TRUE(trees.update(kFirstMulticastLid, members).contains(graph.switches[spine].guid));

  for (routing::Trunk& trunk : graph.switches[spine].trunks) {
    if (trunk.peer != routing::kNoSwitch)
      trunk.avoided = graph.switches[trunk.peer].trunks[trunk.peer_port].avoided = true;
  }
  trees.set_graph(std::make_shared<Graph>(graph));
  const Forwarding after = trees.update(kFirstMulticastLid, members);
  EXPECT_FALSE(after.contains(graph.switches[spine].guid));
  expect_delivery(graph, after, members);
}

}  // namespace
}  // namespace ibsmd::sm::multicast
