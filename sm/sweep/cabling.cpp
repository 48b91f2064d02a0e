#include "sm/sweep/cabling.hpp"

#include "sm/subnet/directed_routes.hpp"
#include "sm/subnet/planes.hpp"

namespace ibsmd::sm {

using wire::NodeInfo;

std::optional<PortIndex> Cabling::saw(PortIndex from, const NodeInfo& info) {
  one_sided_.erase(from);
  if (const auto node = subnet_.find_node(info[NodeInfo::kNodeGuid])) return meet_known(from, *node, info);

  cut(from);
  if (subnet_.find_endport(info[NodeInfo::kPortGuid])) {
    one_sided_[from] = info;
    return std::nullopt;
  }
  const NodeIndex node = subnet_.add_node(info);
  const PortIndex to = subnet_.port_at(node, info[NodeInfo::kLocalPort]);
  subnet_.add_endport(subnet_.endport_of(to), info[NodeInfo::kPortGuid]);
  if (subnet_[node].is_switch()) {
    subnet_[node].via = from;
    subnet_[node].hops = subnet_.node_of(from).hops + 1;
  }
  join(from, to);
  return to;
}

std::optional<PortIndex> Cabling::meet_known(PortIndex from, NodeIndex node, const NodeInfo& info) {
  // No cable joins a port to itself: that is a twin.
  if (is_same_node(node, info) && subnet_.port_at(node, info[NodeInfo::kLocalPort]) != from) {
    const PortIndex to = subnet_.port_at(node, info[NodeInfo::kLocalPort]);
    if (subnet_[from].peer == to) {
      refresh(node, info);
      return to;
    }
    // Adapters send no SMPs of their own, so a free port of one is believed at once.
    const bool is_free_adapter_port = !subnet_[node].is_switch() && !subnet_[to].linked();
    if (is_free_adapter_port || has_seen(to, from)) {
      if (is_free_adapter_port) {
        subnet_.add_endport(to, info[NodeInfo::kPortGuid]);
        // The SA has forgotten this port, even if its link never went down.
        subnet_.reincarnate(node);
      }
      one_sided_.erase(to);
      cut(from);
      cut(to);
      join(from, to);
      return to;
    }
    last_seen_from_[to] = from;
  }
  cut(from);
  one_sided_[from] = info;
  return std::nullopt;
}

bool Cabling::believe_cold_cable(PortIndex port) {
  const auto sighting = last_seen_from_.extract(port);
  if (!sighting || !has_seen(sighting.mapped(), port) || subnet_[port].linked()) return false;
  const PortIndex from = sighting.mapped();
  if (subnet_[port].state() != wire::PortState::kInit || subnet_[from].state() != wire::PortState::kInit)
    return false;
  one_sided_.erase(from);
  join(from, port);
  return true;
}

bool Cabling::is_same_node(NodeIndex node, const NodeInfo& info) const {
  const NodeInfo& known = subnet_[node].info;
  if (evicted_.contains(node) || known[NodeInfo::kType] != info[NodeInfo::kType] ||
      known[NodeInfo::kPortCount] != info[NodeInfo::kPortCount]) {
    return false;
  }
  const PortIndex endport = subnet_.endport_of(subnet_.port_at(node, info[NodeInfo::kLocalPort]));
  const auto holder = subnet_.find_endport(info[NodeInfo::kPortGuid]);
  return holder ? holder == endport : !subnet_[endport].is_endport();
}

void Cabling::refresh(NodeIndex node, const NodeInfo& info) {
  NodeInfo& known = subnet_[node].info;
  // The ports of one adapter may describe it differently.
  if (!subnet_[node].is_switch() && differ(known, info, NodeInfo::kLocalPort)) return;
  if (differ(known, info, NodeInfo::kPartitionCap)) subnet_.reincarnate(node);
  const NodeInfo fresh = NodeInfo(info).set(NodeInfo::kLocalPort, known[NodeInfo::kLocalPort]);
  has_refreshed_ |= std::exchange(known, fresh) != fresh;
}

bool Cabling::has_moved_trunk() const {
  const auto leads_elsewhere = [this](Place end, Place old_peer) {
    const auto node = subnet_.find_node(end.node);
    if (!node || end.port > subnet_[*node].port_count()) return false;
    const PortIndex peer = subnet_[subnet_.port_at(*node, end.port)].peer;
    return peer != kNoPort && subnet_.node_of(peer).is_switch() &&
           subnet_.node_of(peer).guid() != old_peer.node;
  };
  return std::ranges::any_of(lost_, [&](const Cable& cable) {
    return leads_elsewhere(cable.one, cable.other) || leads_elsewhere(cable.other, cable.one);
  });
}

bool Cabling::has_seen(PortIndex from, PortIndex to) const {
  const auto sighting = one_sided_.find(from);
  return sighting != one_sided_.end() &&
         sighting->second[NodeInfo::kNodeGuid] == subnet_.node_of(to).guid() &&
         sighting->second[NodeInfo::kLocalPort] == subnet_[to].number;
}

void Cabling::join(PortIndex from, PortIndex to) {
  subnet_.link(from, to);
  joined_.push_back(from);
}

Cable Cabling::cable_at(PortIndex port) const {
  const PortIndex peer = subnet_[port].peer;
  return {context_.place(port), context_.place(peer),
          fmt::format("{} - {}", subnet_.name(port), subnet_.name(peer))};
}

void Cabling::note_bounce(PortIndex port) {
  if (subnet_[port].linked()) bounced_.insert(std::min(port, subnet_[port].peer));
}

CableChanges Cabling::changes() const {
  CableChanges changes{lost_};
  for (Cable& cable : changes.lost) cable.is_only_out_of_sight = !has_gone_down(cable, subnet_);
  std::set<PortIndex> gained = bounced_;
  for (const PortIndex port : joined_) {
    if (subnet_[port].linked()) gained.insert(std::min(port, subnet_[port].peer));
  }
  for (const PortIndex port : gained) {
    if (!subnet_[port].linked()) continue;
    changes.gained.push_back(cable_at(port));
    if (bounced_.contains(port)) changes.lost.push_back(changes.gained.back());
  }
  return changes;
}

void Cabling::cut(PortIndex port) {
  one_sided_.erase(port);
  const PortIndex peer = subnet_[port].peer;
  if (peer == kNoPort) return;
  lost_.push_back(cable_at(port));
  bounced_.erase(std::min(port, peer));
  subnet_.unlink(port);
  loose_ends_.insert(loose_ends_.end(), {port, peer});

  // The whole switch beyond may be gone. Its neighbours can tell at once, where asking it would time out.
  const NodeIndex beyond = subnet_[peer].node;
  if (!subnet_[beyond].is_switch()) return;
  read_again(peer);
  if (!doubtful_switches_.insert(beyond).second) return;
  for (std::size_t number = 1; number <= subnet_[beyond].port_count(); ++number) {
    const PortIndex facing = subnet_[subnet_.port_at(beyond, number)].peer;
    if (facing != kNoPort && subnet_.node_of(facing).is_switch()) read_again(facing);
  }
}

void Cabling::evict(NodeIndex node) { evicted_.insert(node); }

void Cabling::settle() {
  if (loose_ends_.empty() && evicted_.empty()) return;
  const auto remove = [this](NodeIndex node) {
    for (std::size_t number = 1; number <= subnet_[node].port_count(); ++number) {
      const PortIndex peer = subnet_[subnet_.port_at(node, number)].peer;
      if (peer == kNoPort) continue;
      loose_ends_.push_back(peer);
      lost_.push_back(cable_at(peer));
      subnet_.unlink(peer);
    }
    subnet_.remove_node(node);
  };
  for (const NodeIndex node : std::exchange(evicted_, {})) remove(node);
  for (const NodeIndex node : find_directed_routes(subnet_, doubtful_switches_)) remove(node);
  for (const PortIndex port : std::exchange(loose_ends_, {})) drop_loose_endport(port);
  std::erase_if(one_sided_, [this](const auto& entry) { return !subnet_.node_of(entry.first).present; });
}

void Cabling::drop_loose_endport(PortIndex port) {
  const NodeIndex node = subnet_[port].node;
  if (!subnet_[node].present || subnet_[node].is_switch() || subnet_[port].linked() ||
      port == subnet_.local_port()) {
    return;
  }
  subnet_.remove_endport(port);
  for (std::size_t number = 1; number <= subnet_[node].port_count(); ++number) {
    if (subnet_[subnet_.port_at(node, number)].is_endport()) return;
  }
  subnet_.remove_node(node);
}

std::optional<PortIndex> Cabling::rival_of(const NodeInfo& info) const {
  const auto node = subnet_.find_node(info[NodeInfo::kNodeGuid]);
  if (node && is_same_node(*node, info)) return subnet_.port_at(*node, info[NodeInfo::kLocalPort]);
  if (const auto holder = subnet_.find_endport(info[NodeInfo::kPortGuid])) return holder;
  for (std::size_t number = 0; node && number <= subnet_[*node].port_count(); ++number) {
    if (subnet_[subnet_.port_at(*node, number)].is_endport()) return subnet_.port_at(*node, number);
  }
  return std::nullopt;
}

void Cabling::judge_one_sided_cables() {
  for (const auto& [from, info] : std::map(one_sided_)) {
    const auto rival = rival_of(info);
    // A free adapter port is about to be dropped, but for our own.
    const bool is_free = rival && rival != subnet_.local_port() && !subnet_[*rival].linked() &&
                         !subnet_.node_of(*rival).is_switch();
    if (rival && context_.problems.blocks(Problems::Stage::kDiscovery, context_.place(*rival))) {
      one_sided_.erase(from);
    } else if (!rival || is_free) {
      one_sided_.erase(from);
      read_again(from);
    } else if (second_looks_.insert(from).second) {
      read_again(from);
      read_again(*rival);
      if (subnet_.node_of(*rival).via != kNoPort) read_again(subnet_.node_of(*rival).via);
    } else {
      one_sided_.erase(from);
      second_looks_.erase(from);
      report_duplicate(from, *rival, info);
    }
  }
}

void Cabling::read_again(PortIndex port) {
  const bool sends_smps = subnet_.node_of(port).is_switch() || port == subnet_.local_port();
  const PortIndex to_read = sends_smps ? port : subnet_[port].peer;
  if (to_read != kNoPort) ports_to_read_.insert(to_read);
}

void Cabling::report_duplicate(PortIndex from, PortIndex rival, const NodeInfo& info) {
  if (is_another_plane(subnet_, info)) {
    return context_.problems.fail(Problems::Stage::kDiscovery, context_.place(from),
                                  complain_of_planes(subnet_, subnet_[rival].node));
  }
  const Node& node = subnet_.node_of(rival);
  const PortIndex other_place = node.is_switch() ? node.via : subnet_[rival].peer;
  const Guid guid = node.guid() == info[NodeInfo::kNodeGuid] ? node.guid() : info[NodeInfo::kPortGuid];
  context_.problems.fail(
      Problems::Stage::kDiscovery, context_.place(from),
      fmt::format(
          "duplicate GUID {}: {} has it {}, and so has the node behind {}, which is left out; give one of "
          "them a new GUID",
          guid, subnet_.name(subnet_[rival].node),
          other_place == kNoPort ? "here" : "behind " + subnet_.name(other_place), subnet_.name(from)));
}

}  // namespace ibsmd::sm
