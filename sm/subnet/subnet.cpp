#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

Subnet Subnet::with_room(std::size_t node_slots, std::size_t port_slots) {
  Subnet subnet;
  subnet.nodes_.resize(node_slots);
  subnet.ports_.resize(port_slots);
  return subnet;
}

bool Subnet::is_base_port_zero(PortIndex port) const {
  return (*this)[port].number == 0 && !node_of(port).switch_info[wire::SwitchInfo::kEnhancedPort0];
}

bool Subnet::is_edge_port(PortIndex port) const {
  const Port& near = (*this)[port];
  return near.linked() && !near.is_endport() && (*this)[near.peer].is_endport();
}

bool Subnet::is_trunk(PortIndex port) const {
  const Port& near = (*this)[port];
  return near.linked() && !near.is_endport() && !(*this)[near.peer].is_endport();
}

std::size_t Subnet::pkey_capacity(PortIndex port) const {
  const Node& node = node_of(port);
  return (*this)[port].is_endport() ? node.info[wire::NodeInfo::kPartitionCap]
                                    : node.switch_info[wire::SwitchInfo::kPartitionEnforcementCap];
}

std::optional<NodeIndex> Subnet::find_node(Guid node_guid) const {
  const auto found = node_by_guid_.find(node_guid);
  return found == node_by_guid_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<PortIndex> Subnet::find_endport(Guid port_guid) const {
  const auto found = endport_by_guid_.find(port_guid);
  return found == endport_by_guid_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<PortIndex> Subnet::find_port(Place place) const {
  const auto node = find_node(place.node);
  if (!node || place.port > (*this)[*node].port_count()) return std::nullopt;
  return port_at(*node, place.port);
}

std::vector<NodeIndex> Subnet::nodes() const {
  std::vector<NodeIndex> result;
  for (NodeIndex node; node.value < nodes_.size(); ++node.value) {
    if ((*this)[node].present) result.push_back(node);
  }
  return result;
}

std::vector<NodeIndex> Subnet::switches() const {
  std::vector<NodeIndex> result = nodes();
  std::erase_if(result, [this](NodeIndex node) { return !(*this)[node].is_switch(); });
  return result;
}

std::vector<PortIndex> Subnet::endports() const {
  std::vector<PortIndex> result;
  for (const NodeIndex node : nodes()) {
    const std::size_t last = (*this)[node].is_switch() ? 0 : (*this)[node].port_count();
    for (std::size_t number = 0; number <= last; ++number) {
      if ((*this)[port_at(node, number)].is_endport()) result.push_back(port_at(node, number));
    }
  }
  return result;
}

std::optional<NodeIndex> Subnet::smallest_switch() const {
  const auto capacity = [this](NodeIndex node) {
    return (*this)[node].switch_info[wire::SwitchInfo::kLinearCap];
  };
  const std::vector<NodeIndex> all = switches();
  const auto smallest = std::ranges::min_element(all, {}, capacity);
  if (smallest == all.end() || capacity(*smallest) >= kFirstMulticastLid.value) return std::nullopt;
  return *smallest;
}

std::size_t Subnet::lid_capacity() const {
  const auto node = smallest_switch();
  return node ? (*this)[*node].switch_info[wire::SwitchInfo::kLinearCap] : kFirstMulticastLid.value;
}

NodeIndex Subnet::add_node(const wire::NodeInfo& info) {
  const PortNumber port_count = info[wire::NodeInfo::kPortCount];
  std::vector<NodeIndex>& free = free_by_port_count_[port_count];
  if (free.empty()) {
    free.emplace_back(nodes_.size());
    nodes_.push_back({.first_port = PortIndex(static_cast<std::uint32_t>(ports_.size()))});
    ports_.resize(ports_.size() + port_count + 1);
  }
  const NodeIndex node = free.back();
  free.pop_back();
  (*this)[node] = {.info = info, .first_port = (*this)[node].first_port, .present = true};
  for (std::size_t number = 0; number <= port_count; ++number) {
    (*this)[port_at(node, number)] = {.node = node, .number = static_cast<PortNumber>(number)};
  }
  node_by_guid_[(*this)[node].guid()] = node;
  reincarnate(node);
  return node;
}

void Subnet::remove_node(NodeIndex node) {
  for (std::size_t number = 0; number <= (*this)[node].port_count(); ++number) {
    remove_endport(port_at(node, number));
  }
  (*this)[node].present = false;
  node_by_guid_.erase((*this)[node].guid());
  removed_.push_back(node);
}

void Subnet::reuse_free_slots() {
  for (const NodeIndex node : removed_) free_by_port_count_[(*this)[node].port_count()].push_back(node);
  removed_.clear();
}

void Subnet::add_endport(PortIndex port, Guid guid) {
  (*this)[port].guid = guid;
  endport_by_guid_[guid] = port;
}

void Subnet::remove_endport(PortIndex port) {
  unlink(port);
  Port& state = (*this)[port];
  endport_by_guid_.erase(state.guid);
  virtual_ports_.erase(port);
  state = {.node = state.node, .number = state.number};
}

void Subnet::link(PortIndex one, PortIndex other) {
  unlink(one);
  unlink(other);
  (*this)[one].peer = other;
  (*this)[other].peer = one;
}

void Subnet::unlink(PortIndex port) {
  if (!(*this)[port].linked()) return;
  (*this)[(*this)[port].peer].peer = kNoPort;
  (*this)[port].peer = kNoPort;
}

void Subnet::record(PortIndex port, const wire::PortInfo& info) {
  Port& state = (*this)[port];
  state.info = info;
  // A reply may echo the request to reregister, which is an event and no part of the port's state.
  state.info.set(wire::PortInfo::kClientReregister, false);
  state.known = true;
  state.rate = wire::active_rate(info, (*this)[endport_of(port)].info);
}

std::vector<PortIndex> Subnet::ports_with_hosts(NodeIndex node) const {
  std::vector<PortIndex> ports;
  for (std::size_t number = 0; number <= (*this)[node].port_count(); ++number) {
    const PortIndex port = port_at(node, number);
    ports.push_back(port);
    if (is_edge_port(port)) ports.push_back((*this)[port].peer);
  }
  return ports;
}

void Subnet::reincarnate(NodeIndex node) {
  (*this)[node].incarnation = ++last_incarnation_;
  (*this)[node].came_blank = false;
  for (std::size_t number = 0; number <= (*this)[node].port_count(); ++number) {
    (*this)[port_at(node, number)].pkeys = nullptr;
  }
}

vendor::SmpTarget Subnet::target(PortIndex port) const {
  port = physical_of(port);
  const Node& node = node_of(port);
  const PortIndex via = port == local_port_ ? kNoPort : node.is_switch() ? node.via : (*this)[port].peer;
  return {via == kNoPort ? wire::DirectedPath() : path_beyond(via), node.guid(),
          (*this)[endport_of(port)].m_key};
}

wire::DirectedPath Subnet::path_beyond(PortIndex port) const {
  std::array<PortNumber, wire::DirectedPath::kMaxHops> backwards{};
  std::size_t count = 0;
  for (PortIndex at = port; at != kNoPort && count < backwards.size(); at = node_of(at).via) {
    backwards[count++] = (*this)[at].number;
  }
  wire::DirectedPath path;
  while (count > 0) path = path.then(backwards[--count]);
  return path;
}

std::uint32_t Subnet::port_info_modifier(PortIndex port) const {
  const bool extended = (*this)[endport_of(port)].info.has(wire::Capability::kExtendedSpeeds);
  return (*this)[port].number | (extended ? wire::PortInfo::kExtendedSpeedsModifier : 0);
}

std::uint32_t Subnet::pkey_modifier(PortIndex port, std::size_t block) const {
  return wire::PKeyBlock::modifier(node_of(port).is_switch() ? (*this)[port].number : 0, block);
}

void Subnet::set_names(const std::map<Guid, std::string>& names) {
  names_ = std::make_shared<const std::map<Guid, std::string>>(names);
}

std::string Subnet::name(NodeIndex node) const {
  if (names_ && names_->contains((*this)[node].guid()))
    return wire::NodeDescription::of(names_->at((*this)[node].guid())).printable();
  const std::string description = (*this)[node].description.printable();
  return description.empty() ? fmt::format("{}", (*this)[node].guid()) : description;
}

std::string Subnet::name(PortIndex port) const {
  const std::string physical = fmt::format("{}[{}]", name((*this)[port].node), (*this)[port].number);
  return is_virtual(port) ? fmt::format("virtual port {} of {}", (*this)[port].guid, physical) : physical;
}

std::string Subnet::speed_text(PortIndex port) const {
  return wire::active_link_text((*this)[port].info, (*this)[endport_of(port)].info);
}

}  // namespace ibsmd::sm
