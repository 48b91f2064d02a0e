#include "osmtest/fabric.hpp"

namespace ibsmd::osmtest {
namespace {

using wire::NodeInfo;
using wire::PortInfo;

std::vector<PKey> read_pkeys(Session& session, const Station& station) {
  const std::size_t capacity = station.node[NodeInfo::kPartitionCap];
  std::vector<PKey> keys;
  for (std::size_t number = 0; keys.size() < capacity; ++number) {
    const auto block = session.read<wire::PKeyBlock>(station.path, wire::PKeyBlock::modifier(0, number));
    for (std::size_t index = 0; index < wire::PKeyBlock::kEntries; ++index) keys.push_back(block.at(index));
  }
  keys.resize(capacity);
  while (!keys.empty() && partition_of(keys.back()) == PKey()) keys.pop_back();
  return keys;
}

void read_sockets(Session& session, Station& station) {
  const PortNumber first = station.endport();
  const unsigned last = station.is_switch() ? station.node[NodeInfo::kPortCount] : first;
  // A port need not show an extended speed unless it is asked for, and one that has none may refuse.
  const bool is_extended = session.read<PortInfo>(station.path, first).has(wire::Capability::kExtendedSpeeds);
  for (unsigned port = first; port <= last; ++port) {
    station.sockets[static_cast<PortNumber>(port)].info =
        session.read<PortInfo>(station.path, port | (is_extended ? PortInfo::kExtendedSpeedsModifier : 0));
  }
}

}  // namespace

std::string Station::name() const { return fmt::format("\"{}\" (LID {})", description.printable(), lid()); }

std::optional<PKey> Station::membership(PKey key) const {
  if (partition_of(key) == PKey()) return std::nullopt;
  for (const PKey form : {as_full_member(key), partition_of(key)}) {
    if (std::ranges::count(pkeys, form) != 0) return form;
  }
  return std::nullopt;
}

bool Station::can_talk_to(const Station& other, PKey partition) const {
  const std::optional<PKey> ours = membership(partition);
  const std::optional<PKey> theirs = other.membership(partition);
  return ours && theirs && (is_full_member(*ours) || is_full_member(*theirs) || this == &other);
}

bool Station::can_see(const Station& other) const {
  return std::ranges::any_of(pkeys, [&](PKey key) { return can_talk_to(other, key); });
}

Fabric::Fabric(Session& session) {
  add(session, {}, session.read<NodeInfo>({}));
  // Crossing a link may append a station, which makes this a breadth-first search.
  for (std::size_t next = 0; next < stations_.size(); ++next) {
    Station& station = stations_[next];
    if (next != 0 && !station.is_switch()) continue;
    for (const auto& [port, socket] : station.sockets) {
      if (port == 0 || !socket.info.link_is_up() || socket.peer != nullptr) continue;
      try {
        cross(session, station, port);
      } catch (const Failure& failure) {
        blind_spots_.push_back(fmt::format("beyond {} port {}, {}", station.name(), port, failure.what()));
      }
    }
  }
}

const Station* Fabric::find(Guid port_guid) const {
  const auto found = by_guid_.find(port_guid);
  return found == by_guid_.end() ? nullptr : found->second;
}

Station& Fabric::add(Session& session, const wire::DirectedPath& path, const NodeInfo& node) {
  Station station{.path = path, .node = node, .description = session.read<wire::NodeDescription>(path)};
  read_sockets(session, station);
  station.pkeys = read_pkeys(session, station);
  Station& added = stations_.emplace_back(std::move(station));
  by_guid_[added.guid()] = &added;
  return added;
}

void Fabric::cross(Session& session, Station& from, PortNumber port) {
  require(from.path.hops() < wire::DirectedPath::kMaxHops, "no directed route is long enough");
  const wire::DirectedPath path = from.path.then(port);
  const auto node = session.read<NodeInfo>(path);
  const auto known = by_guid_.find(node[NodeInfo::kPortGuid]);
  Station& to = known == by_guid_.end() ? add(session, path, node) : *known->second;

  const auto entry = to.sockets.find(node[NodeInfo::kLocalPort]);
  require(entry != to.sockets.end() && entry->second.peer == nullptr, "a second port claims the GUID of {}",
          to.name());
  entry->second.peer = &from;
  entry->second.peer_port = port;
  from.sockets.at(port).peer = &to;
  from.sockets.at(port).peer_port = entry->first;
}

}  // namespace ibsmd::osmtest
