#include "tests/support/judge.hpp"

#include <set>

#include "vendor/sim/forwarding.hpp"

namespace ibsmd::support {
namespace {

using sim::NodeId;
using sim::NodePort;
using sim::PortRef;
using wire::PortInfo;

// Where a switch sends packets for `lid`, if that is over a link.
std::optional<PortRef> next_hop(const sim::Node& node, Lid lid) {
  const PortNumber out = node.route(lid);
  return node.has_port(out) && node.ports[out].info.link_is_up() ? node.ports[out].peer : std::nullopt;
}

}  // namespace

bool Judge::is_left_out(NodeId node) const {
  return nodes_[node].faults.silent || std::ranges::count(ignored_, node) > 0;
}

std::vector<PortRef> Judge::ports() const {
  std::vector<PortRef> found;
  std::vector<PortRef> frontier{viewpoint_};
  std::set<PortRef> seen{viewpoint_};
  while (!frontier.empty()) {
    const PortRef endport = frontier.back();
    frontier.pop_back();
    const sim::Node& node = nodes_[endport.node];
    for (PortRef near = endport; near.port <= (node.is_switch() ? node.port_count() : endport.port);
         ++near.port) {
      const NodePort& port = nodes_.port(near);
      const bool leads_on = port.peer && port.info.link_is_up() && !is_left_out(port.peer->node);
      if (leads_on || near == endport) found.push_back(near);
      if (leads_on && seen.insert(nodes_.endport_of(*port.peer)).second) {
        frontier.push_back(nodes_.endport_of(*port.peer));
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

std::vector<PortRef> Judge::endports() const {
  std::vector<PortRef> found = ports();
  std::erase_if(found, [&](PortRef port) { return !nodes_[port.node].is_endport(port.port); });
  return found;
}

std::vector<PortRef> Judge::one_per_switch(const std::vector<PortRef>& endports) const {
  std::set<NodeId> first_switches;
  std::vector<PortRef> sources;
  for (const PortRef endport : endports) {
    const NodeId first = nodes_.port(endport).peer.value_or(endport).node;
    if (!nodes_[first].is_switch() || first_switches.insert(first).second) sources.push_back(endport);
  }
  return sources;
}

Verdict Judge::whole() const {
  for (const auto check :
       {&Judge::links_ready, &Judge::lids_sound, &Judge::one_master, &Judge::all_reachable}) {
    if (Verdict verdict = (this->*check)(); !verdict) return verdict;
  }
  return {};
}

Verdict Judge::links_ready() const {
  constexpr std::array<std::string_view, 4> kStates{"", "Down", "in Init", "Armed"};
  for (const PortRef place : ports()) {
    const NodePort& near = nodes_.port(place);
    if (!near.is_active()) {
      return {
          fmt::format("{} is {}", nodes_.name_of(place), kStates.at(static_cast<std::size_t>(near.state())))};
    }
    if (!near.peer) continue;
    const PortInfo& far = nodes_.port(*near.peer).info;
    const auto disagreement = [&](std::string_view what, unsigned here, unsigned there) {
      return Verdict{fmt::format("{} and {} disagree on {}: {} and {}", nodes_.name_of(place),
                                 nodes_.name_of(*near.peer), what, here, there)};
    };
    if (const auto field = PortInfo::kNeighborMtu; near.info[field] != far[field]) {
      return disagreement("the MTU", bytes_of(near.info[field]), bytes_of(far[field]));
    }
    if (const auto field = PortInfo::kOperationalVls; near.info[field] != far[field]) {
      return disagreement("the VLs", count_of(near.info[field]), count_of(far[field]));
    }
  }
  return {};
}

Verdict Judge::lids_sound() const {
  std::map<Lid, PortRef> holders;
  for (const PortRef place : endports()) {
    const NodePort& port = nodes_.port(place);
    if (!is_unicast(port.lid())) return {fmt::format("{} has no LID", nodes_.name_of(place))};
    if (port.lid().value % port.lid_count() != 0) {
      return {fmt::format("LID {} of {} is not aligned to its LMC", port.lid(), nodes_.name_of(place))};
    }
    for (Lid lid = port.lid(); port.owns(lid); lid = lid + 1) {
      if (const auto [holder, is_new] = holders.emplace(lid, place); !is_new) {
        return {fmt::format("{} and {} both hold LID {}", nodes_.name_of(holder->second),
                            nodes_.name_of(place), lid)};
      }
    }
  }
  return {};
}

Verdict Judge::one_master() const {
  const Lid master = nodes_.port(viewpoint_).info[PortInfo::kMasterSmLid];
  bool is_held = false;
  for (const PortRef place : endports()) {
    const NodePort& port = nodes_.port(place);
    if (port.info[PortInfo::kMasterSmLid] != master) {
      return {fmt::format("{} takes LID {} for the master, but {} takes LID {}", nodes_.name_of(viewpoint_),
                          master, nodes_.name_of(place), port.info[PortInfo::kMasterSmLid])};
    }
    is_held = is_held || port.owns(master);
  }
  return {is_held ? "" : fmt::format("no port holds the master's LID {}", master)};
}

Verdict Judge::all_reachable() const {
  const std::vector<PortRef> destinations = endports();
  for (const PortRef source : one_per_switch(destinations)) {
    // A packet to an endport's own LID never reaches its switch, whose table must be right as well.
    const PortRef first = nodes_.endport_of(nodes_.port(source).peer.value_or(source));
    for (const PortRef destination : destinations) {
      const NodePort& port = nodes_.port(destination);
      const PortRef start = destination == source && nodes_[first.node].is_switch() ? first : source;
      for (std::size_t offset = 0; offset < port.lid_count(); ++offset) {
        const sim::Trace trace = follow_lid(nodes_, start, port.lid() + offset, std::nullopt);
        if (trace.arrived() && nodes_.endport_of(trace.end) == destination) continue;
        return {fmt::format("{} cannot reach LID {} of {}: at {}, {}", nodes_.name_of(start),
                            port.lid() + offset, nodes_.name_of(destination), nodes_.name_of(trace.end),
                            trace.arrived() ? "another port takes it" : trace.drop_reason)};
      }
    }
    if (const sim::Node& node = nodes_[first.node];
        node.is_switch() && node.route(node.ports[0].lid()) != 0) {
      return {fmt::format("{} does not route its own LID to port 0", node.name)};
    }
  }
  return {};
}

Verdict Judge::no_forwarding_loop() const {
  std::vector<NodeId> switches;
  std::size_t lids = 0;
  for (const PortRef endport : endports()) {
    if (nodes_[endport.node].is_switch()) switches.push_back(endport.node);
    lids = std::max(lids, nodes_[endport.node].linear_table.size());
  }
  // Walks are numbered. One that meets an earlier walk for the same LID can stop; one that meets itself
  // loops.
  std::vector<std::size_t> last_walk(nodes_.size());
  std::size_t walk = 0;
  for (Lid lid{1}; lid.value < lids; lid = lid + 1) {
    const std::size_t first_walk = walk + 1;
    for (const NodeId start : switches) {
      ++walk;
      std::optional<PortRef> at = PortRef{start, 0};
      for (; at && last_walk[at->node] < first_walk; at = next_hop(nodes_[at->node], lid))
        last_walk[at->node] = walk;
      if (!at || last_walk[at->node] != walk) continue;
      std::string cycle;
      NodeId node = at->node;
      do {
        cycle += ' ' + nodes_.name_of({node, nodes_[node].route(lid)});
        node = next_hop(nodes_[node], lid)->node;
      } while (node != at->node);
      return {fmt::format("packets for LID {} circle through{}", lid, cycle)};
    }
  }
  return {};
}

MulticastDelivery Judge::multicast(PortRef sender, Lid mlid, std::optional<PKey> pkey) const {
  MulticastDelivery delivery;
  // Each copy in flight, with the switches that it has passed.
  std::vector<std::pair<PortRef, std::vector<NodeId>>> copies{{sender, {}}};
  const auto receive = [&](PortRef endport) {
    if (!pkey || nodes_.port(endport).index_accepting(*pkey)) ++delivery.copies[endport];
  };
  const auto crosses = [&](PortNumber in, PortRef out) {
    if (pkey) return data_obstacle(nodes_, in, out, {*pkey, Sl()}).empty();
    return nodes_.port(out).is_active() && nodes_.port(*nodes_.port(out).peer).is_active();
  };
  while (!copies.empty()) {
    auto [entry, passed] = std::move(copies.back());
    copies.pop_back();
    const sim::Node& node = nodes_[entry.node];
    if (!node.is_switch() && !passed.empty()) {
      receive(entry);
      continue;
    }
    if (std::ranges::count(passed, entry.node) > 0) {
      delivery.loop_free.failure =
          fmt::format("a packet for MLID {} returns to {}", mlid, nodes_.name_of(entry));
      break;
    }
    passed.push_back(entry.node);
    for (const PortNumber out : node.is_switch() ? node.multicast_ports(mlid) : std::vector{entry.port}) {
      if (node.is_switch() && out == entry.port) continue;
      if (out == 0) {
        receive({entry.node, 0});
      } else if (crosses(entry.port, {entry.node, out})) {
        copies.emplace_back(*node.ports[out].peer, passed);
      }
    }
  }
  return delivery;
}

Verdict Judge::can_send(PortRef from, PortRef to) const {
  const NodePort& receiver = nodes_.port(to);
  std::string reason = "they share no partition of which one is a full member";
  for (const PKey key : nodes_.port(from).pkeys) {
    if (!receiver.index_accepting(key)) continue;
    const sim::Trace trace = follow_lid(nodes_, from, receiver.lid(), sim::DataHeader{key, Sl()});
    if (trace.arrived() && nodes_.endport_of(trace.end) == to) return {};
    reason = fmt::format("with P_Key {}, at {}, {}", key, nodes_.name_of(trace.end),
                         trace.arrived() ? "another port takes it" : trace.drop_reason);
  }
  return {fmt::format("{} cannot send to {}: {}", nodes_.name_of(from), nodes_.name_of(to), reason)};
}

Verdict Judge::can_talk(PortRef one, PortRef other) const {
  return can_send(other, one) ? Verdict() : can_send(one, other);
}

}  // namespace ibsmd::support
