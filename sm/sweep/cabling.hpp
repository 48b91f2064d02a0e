#pragma once

#include <map>
#include <set>

#include "sm/context.hpp"
#include "sm/listener.hpp"

namespace ibsmd::sm {

// Keeps the subnet's nodes and links true to what one discovery sees. It sends nothing itself: where it needs
// another look, it asks for a port to be read.
//
// A cable to a switch that is already known is believed only once both ends have seen each other. That
// is what tells a second cable, or a moved one, from a second switch with the same GUID.
class Cabling {
 public:
  explicit Cabling(Context& context) : context_(context), subnet_(context.subnet) {}

  // An SMP that left by `from` was answered with `info`. Returns the port at the far end if the link
  // is believed; its node may be new.
  std::optional<PortIndex> saw(PortIndex from, const wire::NodeInfo& info);
  // Spares a cold fabric the second look at each cable: links a port in Init to the port that has seen
  // it, if there is one. Were that a mistake, the link could not become Active, and its retry would look.
  bool believe_cold_cable(PortIndex port);
  // The port's cable is gone, or cannot be used.
  void cut(PortIndex port);
  // The node cannot be used.
  void evict(NodeIndex node);

  // Removes what cuts have left out of reach, and mends the directed routes. No SMP may be under way.
  void settle();
  // Once all else is read: asks for a second look at each cable that only one end has seen, and after
  // that reports it as a duplicate GUID.
  void judge_one_sided_cables();

  std::set<PortIndex> take_ports_to_read() { return std::exchange(ports_to_read_, {}); }
  // The link is back in Init, so it has been down.
  void note_bounce(PortIndex port);
  bool has_changed() const { return !lost_.empty() || !joined_.empty() || has_refreshed_; }
  // Whether a port leads to another switch than before, though it was never seen down.
  bool has_moved_trunk() const;
  // Once the discovery has ended, when every new node has its name.
  CableChanges changes() const;

 private:
  std::optional<PortIndex> meet_known(PortIndex from, NodeIndex node, const wire::NodeInfo& info);
  bool is_same_node(NodeIndex node, const wire::NodeInfo& info) const;
  void refresh(NodeIndex node, const wire::NodeInfo& info);
  bool has_seen(PortIndex from, PortIndex to) const;
  // The port that already has the GUIDs in `info`.
  std::optional<PortIndex> rival_of(const wire::NodeInfo& info) const;
  Cable cable_at(PortIndex port) const;
  void join(PortIndex from, PortIndex to);
  void read_again(PortIndex port);
  void report_duplicate(PortIndex from, PortIndex rival, const wire::NodeInfo& info);
  void drop_loose_endport(PortIndex port);

  Context& context_;
  Subnet& subnet_;
  std::map<PortIndex, wire::NodeInfo> one_sided_;
  std::map<PortIndex, PortIndex> last_seen_from_;
  std::set<PortIndex> second_looks_;
  std::set<PortIndex> ports_to_read_;
  std::set<NodeIndex> doubtful_switches_;
  std::vector<PortIndex> loose_ends_;
  std::set<NodeIndex> evicted_;
  std::vector<Cable> lost_;
  std::set<PortIndex> bounced_;
  std::vector<PortIndex> joined_;
  bool has_refreshed_ = false;
};

}  // namespace ibsmd::sm
