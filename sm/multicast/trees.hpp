#pragma once

#include <bitset>
#include <map>
#include <memory>
#include <optional>

#include "sm/routing/graph.hpp"

namespace ibsmd::sm::multicast {

using PortSet = std::bitset<256>;
// The ports by which each switch forwards a group's packets.
using Forwarding = std::map<Guid, PortSet>;

// Where a member is cabled. One that only sends needs its switch on the tree, and no port.
struct Attachment {
  routing::SwitchIndex at = 0;
  PortNumber port = 0;
  bool receives = true;
};

// A tree for each group. A branch, once grown, stays until its members leave or its cable goes
// or is drained.
class Trees {
 public:
  // Every group then needs an update().
  void set_graph(std::shared_ptr<const routing::Graph> graph);
  std::optional<routing::SwitchIndex> find_switch(Guid guid) const;

  // With no members, the tree is forgotten.
  Forwarding update(Lid mlid, const std::vector<Attachment>& members);

 private:
  using Distances = std::vector<std::uint16_t>;
  // By switch: the port that leads towards the root, or 0 on the root itself.
  using Uplinks = std::map<routing::SwitchIndex, PortNumber>;

  struct Branch {
    PortNumber uplink = 0;
    Guid parent;
  };
  struct Tree {
    Guid root;
    std::map<Guid, Branch> branches;
  };

  routing::SwitchIndex choose_root(Lid mlid);
  const Distances& distances_from(routing::SwitchIndex from);
  Uplinks still_rooted(const Tree& tree, routing::SwitchIndex root) const;
  void graft(routing::SwitchIndex leaf, routing::SwitchIndex root, Lid mlid, Uplinks& uplinks);

  std::shared_ptr<const routing::Graph> graph_;
  std::map<routing::SwitchIndex, Distances> distances_;
  std::vector<routing::SwitchIndex> central_switches_;
  std::map<Lid, Tree> trees_;
};

}  // namespace ibsmd::sm::multicast
