#include "sm/subnet/view.hpp"

namespace ibsmd::sm {

using wire::PortInfo;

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
  for (routing::SwitchIndex at = 0; at < routes_->tables.size(); ++at) {
    if (const auto node = subnet_.find_node(routes_->graph->switches[at].guid)) {
      switch_by_node_[node->value] = at;
      tables_[node->value] = routes_->tables[at].get();
    }
  }
}

std::optional<PortIndex> View::find_endport(Lid lid) const {
  if (!is_unicast(lid) || endport_by_lid_[lid.value] == kNoPort) return std::nullopt;
  return endport_by_lid_[lid.value];
}

std::optional<PortIndex> View::find_endport(Guid port_guid) const {
  const auto port = subnet_.find_endport(port_guid);
  return port && find_endport(subnet_[*port].lid) == port ? port : std::nullopt;
}

std::optional<PathLimits> View::trace(PortIndex from, Lid to, std::vector<PortIndex>* hops) const {
  const auto destination = find_endport(to);
  if (!destination) return std::nullopt;
  PathLimits limits;
  const auto pass = [&](const Port& port) {
    limits.mtu = std::min(limits.mtu, port.info[PortInfo::kMtuCap]);
    // A switch's port 0 need not state a rate.
    if (port.rate != Rate()) limits.rate = std::min(limits.rate, port.rate);
  };

  PortIndex at = from;
  pass(subnet_[at]);
  for (std::size_t count = 0; at != *destination; ++count) {
    const NodeIndex node = subnet_[at].node;
    if (const routing::Table* const forwarding = table(node)) {
      const PortNumber out = to.value < forwarding->size() ? (*forwarding)[to.value] : kNoRoute;
      if (out > subnet_[node].port_count()) return std::nullopt;
      at = subnet_.port_at(node, out);
      pass(subnet_[at]);
      if (at == *destination) break;
    } else if (at != from) {
      return std::nullopt;
    }
    if (!subnet_[at].linked() || count > wire::DirectedPath::kMaxHops * 2) return std::nullopt;
    if (hops != nullptr) hops->push_back(at);
    at = subnet_[at].peer;
    pass(subnet_[at]);
  }
  if (limits.rate == PathLimits().rate) limits.rate = *wire::rate_of(wire::code_of(Rate()));
  return limits;
}

std::optional<Sl> View::required_sl(PortIndex from, PortIndex to) const {
  if (routes_->lanes == 1) return std::nullopt;
  const routing::SwitchIndex source = leaf_of(from);
  const routing::SwitchIndex destination = leaf_of(to);
  if (source == routing::kNoSwitch || destination == routing::kNoSwitch) return std::nullopt;
  return routes_->service_level(source, destination);
}

routing::SwitchIndex View::leaf_of(PortIndex endport) const {
  const Port& port = subnet_[endport];
  return switch_by_node_[(port.linked() ? subnet_[port.peer].node : port.node).value];
}

}  // namespace ibsmd::sm
