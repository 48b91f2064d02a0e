#include "sm/subnet/view.hpp"

#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::sm {

using wire::PortInfo;

constexpr routing::SwitchIndex kManySwitches = routing::kNoSwitch - 1;

void PathLimits::pass(const Port& port) {
  // A switch's port 0 need not state either.
  if (is_valid(port.info[PortInfo::kMtuCap])) mtu = std::min(mtu, port.info[PortInfo::kMtuCap]);
  if (port.rate != Rate()) rate = std::min(rate, port.rate);
}

View::View(Subnet subnet, std::shared_ptr<const routing::Routes> routes)
    : subnet_(std::move(subnet)),
      routes_(std::move(routes)),
      endport_by_lid_(kLastUnicastLid.value + 1, kNoPort),
      switch_by_node_(subnet_.node_slots(), routing::kNoSwitch),
      tables_(subnet_.node_slots()) {
  for (const PortIndex index : subnet_.endports()) {
    const Port& port = subnet_[index];
    const bool holds_lid = is_unicast(port.lid) && port.lid == port.info[PortInfo::kLid];
    if (holds_lid && port.lid.value + port.lid_count() <= endport_by_lid_.size()) {
      std::fill_n(endport_by_lid_.begin() + port.lid.value, port.lid_count(), index);
    }
  }
  for (const PortIndex port : endport_by_lid_) {
    if (port != kNoPort && (endports_.empty() || endports_.back() != port)) endports_.push_back(port);
  }
  std::ranges::copy_if(endports_, std::back_inserter(router_ports_),
                       [this](PortIndex port) { return subnet_.node_of(port).is_router(); });
  add_virtual_endports();
  std::vector<NodeIndex> switches;
  for (routing::SwitchIndex at = 0; at < routes_->tables.size(); ++at) {
    if (const auto node = subnet_.find_node(routes_->graph->switches[at].guid)) {
      switch_by_node_[node->value] = at;
      tables_[node->value] = routes_->tables[at].get();
      switches.push_back(*node);
    }
  }
  // Routes that were only read have no RepairState, and no proof.
  if (routes_->repair_state && !switches.empty() && switches.size() == routes_->tables.size())
    survey_cables(switches);
}

// The routes were verified to join all hosts of their graph, which holds while its trunks are in place.
void View::survey_cables(const std::vector<NodeIndex>& switches) {
  const routing::Graph& graph = *routes_->graph;
  for (const routing::Switch& each : graph.switches) stride_ = std::max(stride_, each.trunks.size());
  trunks_.resize(switches.size() * stride_);
  for (routing::SwitchIndex at = 0; at < switches.size(); ++at) {
    const std::vector<routing::Trunk>& trunks = graph.switches[at].trunks;
    if (trunks.size() > subnet_[switches[at]].port_count() + 1U) return;
    for (std::size_t number = 0; number < trunks.size(); ++number) {
      if (trunks[number].peer == routing::kNoSwitch) continue;
      const Port& port = subnet_[subnet_.port_at(switches[at], number)];
      if (port.peer != subnet_.port_at(switches[trunks[number].peer], trunks[number].peer_port)) return;
      TrunkEnd& end = trunks_[at * stride_ + number];
      end.peer = trunks[number].peer;
      end.limits.pass(port);
      end.limits.pass(subnet_[port.peer]);
      weakest_trunk_.pass(port);
    }
  }
  find_lids_on_weak_trunks();
  host_cables_.resize(graph.top_lid.value + 1);
  for (const routing::Endpoint& host : graph.endpoints) {
    const auto index = find_endport(host.lid);
    if (!index || subnet_[*index].peer != subnet_.port_at(switches[host.leaf], host.leaf_port)) continue;
    const Port& port = subnet_[*index];
    if (port.lid != host.lid || port.info[PortInfo::kLmc] != host.lmc) continue;
    // Routes to and from an adapter inside a switch may lie outside the proof.
    if (!host.is_host) continue;
    HostCable cable{.leaf = host.leaf};
    cable.limits.pass(port);
    cable.limits.pass(subnet_[port.peer]);
    std::fill_n(host_cables_.begin() + host.lid.value, port.lid_count(), cable);
  }
}

void View::add_virtual_endports() {
  virtual_endports_ = subnet_.add_virtual_endports();
  std::erase_if(virtual_endports_, [this](PortIndex port) { return !find_endport(subnet_[port].guid); });
  for (const auto& [physical, ports] : subnet_.virtual_ports()) {
    for (const VirtualPort& port : ports) {
      const auto endport = port.needs_lid() ? find_endport(port.guid()) : std::nullopt;
      if (endport && subnet_.is_virtual(*endport)) endport_by_lid_[port.lid.value] = *endport;
    }
  }
}

void View::find_lids_on_weak_trunks() {
  constexpr std::size_t kMostWeakTrunks = 64;
  std::map<std::pair<Rate, wire::Mtu>, std::size_t> counts;
  std::size_t most = 0;
  std::size_t all = 0;
  for (const TrunkEnd& end : trunks_) {
    if (end.peer == routing::kNoSwitch) continue;
    ++all;
    if (const std::size_t count = ++counts[{end.limits.rate, end.limits.mtu}]; count > most) {
      most = count;
      usual_trunk_ = end.limits;
    }
  }
  // With more, the search would hold up the view, and every route is walked instead.
  const bool are_few = all - most <= kMostWeakTrunks;
  weak_senders_.assign(routes_->graph->top_lid.value + 1, are_few ? routing::kNoSwitch : kManySwitches);
  for (std::size_t slot = 0; are_few && slot < trunks_.size(); ++slot) {
    if (trunks_[slot].peer == routing::kNoSwitch || usual_trunk_.fits_through(trunks_[slot].limits)) continue;
    const routing::Table& table = *routes_->tables[slot / stride_];
    for (std::size_t lid = 0; lid < weak_senders_.size(); ++lid) {
      if (table[lid] == slot % stride_)
        note_weak_senders(static_cast<routing::SwitchIndex>(slot / stride_), lid_at(lid));
    }
  }
}

// Those whose route to `lid` passes through a switch.
void View::note_weak_senders(routing::SwitchIndex through, Lid lid) {
  const routing::Network& network = *routes_->repair_state->network;
  routing::SwitchIndex& senders = weak_senders_[lid.value];
  std::vector<routing::SwitchIndex> upstream{through};
  for (std::size_t next = 0; next < upstream.size() && senders != kManySwitches; ++next) {
    const routing::SwitchIndex at = upstream[next];
    if (network.hosts_on(at) > 0 && senders != at)
      senders = senders == routing::kNoSwitch ? at : kManySwitches;
    for (const routing::ChannelId in : network.into(at)) {
      const routing::Channel& channel = network[in];
      if (channel.from != through && (*routes_->tables[channel.from])[lid.value] == channel.port)
        upstream.push_back(channel.from);
    }
  }
}

// Each hop of a walk misses the cache. Where no trunk on the way can be weaker than the hosts' own cables,
// the way makes no difference.
std::optional<PathLimits> View::limits_between_hosts(PortIndex from, Lid to) const {
  const Lid source = subnet_[from].lid;
  if (std::max(source, to).value >= host_cables_.size() || find_endport(source) != from) return std::nullopt;
  const HostCable& first = host_cables_[source.value];
  const HostCable& last = host_cables_[to.value];
  if (first.leaf == routing::kNoSwitch || last.leaf == routing::kNoSwitch) return std::nullopt;
  PathLimits limits = first.limits;
  limits.pass(last.limits);
  const bool may_be_weak = weak_senders_[to.value] == kManySwitches || weak_senders_[to.value] == first.leaf;
  if (!limits.fits_through(may_be_weak ? weakest_trunk_ : usual_trunk_)) {
    for (routing::SwitchIndex at = first.leaf; at != last.leaf;) {
      const TrunkEnd& end = trunks_[at * stride_ + (*routes_->tables[at])[to.value]];
      limits.pass(end.limits);
      at = end.peer;
    }
  }
  return limits.rate != PathLimits().rate ? std::optional(limits) : std::nullopt;
}

std::optional<PortIndex> View::find_endport(Lid lid) const {
  if (!is_unicast(lid) || endport_by_lid_[lid.value] == kNoPort) return std::nullopt;
  return endport_by_lid_[lid.value];
}

std::optional<PortIndex> View::find_endport(Guid port_guid) const {
  const auto port = subnet_.find_endport(port_guid);
  if (!port) return std::nullopt;
  const PortIndex physical = subnet_.is_virtual(*port) ? subnet_.physical_of(*port) : *port;
  return find_endport(subnet_[physical].lid) == physical ? port : std::nullopt;
}

std::optional<PathLimits> View::trace(PortIndex from, Lid to, std::vector<PortIndex>* hops) const {
  auto destination = find_endport(to);
  if (!destination) return std::nullopt;
  if (!virtual_endports_.empty()) {
    from = subnet_.physical_of(from);
    destination = subnet_.physical_of(*destination);
  }
  if (hops == nullptr && from != *destination) {
    if (const auto limits = limits_between_hosts(from, to)) return limits;
  }

  PathLimits limits;
  PortIndex at = from;
  limits.pass(subnet_[at]);
  for (std::size_t count = 0; at != *destination; ++count) {
    const NodeIndex node = subnet_[at].node;
    if (const routing::Table* const forwarding = table(node)) {
      const PortNumber out = to.value < forwarding->size() ? (*forwarding)[to.value] : kNoRoute;
      if (out > subnet_[node].port_count()) return std::nullopt;
      at = subnet_.port_at(node, out);
      limits.pass(subnet_[at]);
      if (at == *destination) break;
    } else if (at != from) {
      return std::nullopt;
    }
    if (!subnet_[at].linked() || count > wire::DirectedPath::kMaxHops * 2) return std::nullopt;
    if (hops != nullptr) hops->push_back(at);
    at = subnet_[at].peer;
    limits.pass(subnet_[at]);
  }
  if (limits.rate == PathLimits().rate) limits.rate = *wire::rate_of(wire::code_of(Rate()));
  return limits;
}

std::optional<Sl> View::required_sl(PortIndex from, PortIndex to) const {
  if (routes_->vls == 1) return std::nullopt;
  const routing::SwitchIndex source = leaf_of(from);
  const routing::SwitchIndex destination = leaf_of(to);
  if (source == routing::kNoSwitch || destination == routing::kNoSwitch) return std::nullopt;
  return routes_->service_level(source, destination);
}

routing::SwitchIndex View::leaf_of(PortIndex endport) const {
  const Port& port = subnet_[subnet_.physical_of(endport)];
  return switch_by_node_[(port.linked() ? subnet_[port.peer].node : port.node).value];
}

}  // namespace ibsmd::sm
