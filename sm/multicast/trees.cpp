#include "sm/multicast/trees.hpp"

#include <algorithm>
#include <set>

namespace ibsmd::sm::multicast {

using routing::kNoSwitch;
using routing::SwitchIndex;

namespace {

constexpr std::uint16_t kFar = 0xFFFF;

// A drained cable costs more than the longest way round it.
unsigned cost_of(const routing::Trunk& trunk) { return trunk.avoided ? 128 : 1; }

bool is_drained(const routing::Switch& node) {
  return std::ranges::none_of(
      node.trunks, [](const routing::Trunk& trunk) { return trunk.peer != kNoSwitch && !trunk.avoided; });
}

}  // namespace

void Trees::set_graph(std::shared_ptr<const routing::Graph> graph) {
  graph_ = std::move(graph);
  distances_.clear();
  central_switches_.clear();
}

std::optional<SwitchIndex> Trees::find_switch(Guid guid) const {
  const SwitchIndex found = routing::find_switch(*graph_, guid);
  return found == kNoSwitch ? std::nullopt : std::optional(found);
}

Forwarding Trees::update(Lid mlid, const std::vector<Attachment>& members) {
  const Tree before = std::move(trees_[mlid]);
  trees_.erase(mlid);
  if (members.empty()) return {};
  const auto old_root = find_switch(before.root);
  const SwitchIndex root =
      old_root && !is_drained(graph_->switches[*old_root]) ? *old_root : choose_root(mlid);
  Uplinks uplinks = still_rooted(before, root);

  std::map<SwitchIndex, PortSet> ports;
  std::set<SwitchIndex> leaves;
  for (const Attachment& member : members) {
    leaves.insert(member.at);
    ports[member.at][member.port] = ports[member.at][member.port] || member.receives;
  }
  Tree& tree = trees_[mlid];
  tree.root = graph_->switches[root].guid;
  for (const SwitchIndex leaf : leaves) {
    graft(leaf, root, mlid, uplinks);
    // Only the branches that lead to a member are kept.
    for (SwitchIndex at = leaf; at != root && !tree.branches.contains(graph_->switches[at].guid);) {
      const routing::Trunk& trunk = graph_->switches[at].trunks[uplinks[at]];
      tree.branches[graph_->switches[at].guid] = {uplinks[at], graph_->switches[trunk.peer].guid};
      ports[at].set(uplinks[at]);
      ports[trunk.peer].set(trunk.peer_port);
      at = trunk.peer;
    }
  }

  // No packet need climb the bare trunk between the root and the first fork.
  for (SwitchIndex at = root; !leaves.contains(at) && ports[at].count() == 1;) {
    std::size_t only = 0;
    while (!ports[at][only]) ++only;
    const routing::Trunk& trunk = graph_->switches[at].trunks[only];
    ports.erase(at);
    ports[trunk.peer].reset(trunk.peer_port);
    at = trunk.peer;
  }
  Forwarding forwarding;
  for (const auto& [at, set] : ports) forwarding[graph_->switches[at].guid] = set;
  return forwarding;
}

// The switches nearest to all hosts: on a fat tree, the top tier. Groups take them in turn.
SwitchIndex Trees::choose_root(Lid mlid) {
  if (central_switches_.empty()) {
    // A few hosts, each as far as can be from those before it, stand for all.
    constexpr int kSampledHosts = 8;
    Distances nearest(graph_->switches.size(), kFar);
    Distances farthest(graph_->switches.size(), 0);
    for (int count = 0; count < kSampledHosts && !graph_->endpoints.empty(); ++count) {
      const auto remoteness = [&](const routing::Endpoint& host) {
        return host.is_host ? nearest[host.leaf] : 0;
      };
      const Distances& distances = distances_from(std::ranges::max(graph_->endpoints, {}, remoteness).leaf);
      for (std::size_t at = 0; at < distances.size(); ++at) {
        nearest[at] = std::min(nearest[at], distances[at]);
        farthest[at] = std::max(farthest[at], distances[at]);
      }
    }
    const std::uint16_t best = std::ranges::min(farthest);
    for (SwitchIndex at = 0; at < farthest.size(); ++at) {
      if (farthest[at] == best) central_switches_.push_back(at);
    }
  }
  return central_switches_[(mlid.value - kFirstMulticastLid.value) % central_switches_.size()];
}

const Trees::Distances& Trees::distances_from(SwitchIndex from) {
  const auto [entry, is_new] = distances_.try_emplace(from);
  Distances& distances = entry->second;
  if (!is_new) return distances;
  distances.assign(graph_->switches.size(), kFar);
  distances[from] = 0;
  std::vector<SwitchIndex> found{from};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const routing::Trunk& trunk : graph_->switches[found[next]].trunks) {
      const unsigned distance = distances[found[next]] + cost_of(trunk);
      if (trunk.peer == kNoSwitch || distances[trunk.peer] <= distance) continue;
      distances[trunk.peer] = static_cast<std::uint16_t>(distance);
      found.push_back(trunk.peer);
    }
  }
  return distances;
}

Trees::Uplinks Trees::still_rooted(const Tree& tree, SwitchIndex root) const {
  Uplinks uplinks{{root, 0}};
  if (tree.root != graph_->switches[root].guid) return uplinks;
  std::multimap<SwitchIndex, std::pair<SwitchIndex, PortNumber>> children;
  for (const auto& [guid, branch] : tree.branches) {
    const auto at = find_switch(guid);
    if (!at || branch.uplink >= graph_->switches[*at].trunks.size()) continue;
    const routing::Trunk& uplink = graph_->switches[*at].trunks[branch.uplink];
    if (!uplink.avoided && uplink.peer == find_switch(branch.parent))
      children.emplace(uplink.peer, std::pair(*at, branch.uplink));
  }
  for (std::vector<SwitchIndex> open{root}; !open.empty();) {
    const auto [first, last] = children.equal_range(open.back());
    open.pop_back();
    for (auto child = first; child != last; ++child) {
      uplinks.insert(child->second);
      open.push_back(child->second.first);
    }
  }
  return uplinks;
}

// Each step leads nearer to the root, to a switch that is already on the tree if there is one.
void Trees::graft(SwitchIndex leaf, SwitchIndex root, Lid mlid, Uplinks& uplinks) {
  for (SwitchIndex at = leaf; !uplinks.contains(at);) {
    const Distances& distances = distances_from(root);
    const std::vector<routing::Trunk>& trunks = graph_->switches[at].trunks;
    std::vector<PortNumber> nearer;
    std::vector<PortNumber> on_tree;
    for (std::size_t port = 1; port < trunks.size(); ++port) {
      if (trunks[port].peer == kNoSwitch ||
          distances[trunks[port].peer] + cost_of(trunks[port]) != distances[at])
        continue;
      (uplinks.contains(trunks[port].peer) ? on_tree : nearer).push_back(static_cast<PortNumber>(port));
    }
    const std::vector<PortNumber>& choices = on_tree.empty() ? nearer : on_tree;
    uplinks[at] = choices[mlid.value % choices.size()];
    at = trunks[uplinks[at]].peer;
  }
}

}  // namespace ibsmd::sm::multicast
