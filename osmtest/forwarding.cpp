#include "osmtest/forwarding.hpp"

namespace ibsmd::osmtest {
namespace {

using wire::PathRecord;
using wire::PortInfo;

constexpr std::uint8_t kDiscardingVl = 15;

struct Hop {
  const Station* station = nullptr;
  PortNumber in = 0;
  PortNumber out = 0;

  const Socket& exit() const { return station->sockets.at(out); }
};

PortNumber next_port(Session& session, const Station& station, Lid lid) {
  constexpr std::uint32_t kEntries = wire::LftBlock::kEntries;
  if (lid > session.read<wire::SwitchInfo>(station.path)[wire::SwitchInfo::kLinearTop]) return kNoRoute;
  return session.read<wire::LftBlock>(station.path, lid.value / kEntries).at(lid.value % kEntries);
}

std::vector<Hop> follow_route(Session& session, const Station& source, Lid lid) {
  std::vector<Hop> hops;
  for (Hop hop{&source}; !hop.station->owns(lid);) {
    const Station& at = *hop.station;
    require(at.is_switch() || hops.empty(), "the route from {} to LID {} ends at {}", source.name(), lid,
            at.name());
    require(std::ranges::count(hops, &at, &Hop::station) == 0, "the route from {} to LID {} loops at {}",
            source.name(), lid, at.name());
    hop.out = at.is_switch() ? next_port(session, at, lid) : at.endport();
    require(at.sockets.contains(hop.out) && hop.exit().peer != nullptr,
            "the route from {} to LID {} leads nowhere from {}, by port {}", source.name(), lid, at.name(),
            hop.out);
    hops.push_back(hop);
    hop = {hop.exit().peer, hop.exit().peer_port};
  }
  return hops;
}

void check_hop(Session& session, const Hop& hop, const PathRecord& path, std::string_view what) {
  const Station& station = *hop.station;
  const PortInfo& port = hop.exit().info;
  const std::string where = fmt::format("{} port {}", station.name(), hop.out);
  require(port[PortInfo::kState] == wire::PortState::kActive, "{} crosses {}, which is not Active", what,
          where);

  const PortInfo& far_port = hop.exit().peer->sockets.at(hop.exit().peer_port).info;
  const wire::Mtu mtu = std::min(port[PortInfo::kMtuCap], far_port[PortInfo::kMtuCap]);
  require(path[PathRecord::kMtu] <= mtu, "{} has MTU {}, but {} carries {}", what,
          wire::bytes_of(path[PathRecord::kMtu]), where, wire::bytes_of(mtu));

  const Rate promised = wire::rate_of(path[PathRecord::kRate]).value_or(Rate());
  const Rate rate = wire::active_rate(port, station.info());
  require(promised <= rate || rate == Rate(), "{} has a rate of {} Mb/s, but {} runs at {}", what,
          promised.value, where, rate.value);

  if (!station.is_switch() || hop.in == 0 || !station.info().has(wire::Capability::kSlMapping)) return;
  const auto vls = session.read<wire::SlToVl>(station.path, wire::SlToVl::modifier(hop.in, hop.out));
  require(vls.at(path[PathRecord::kSl].value) != kDiscardingVl, "{} has SL {}, which {} discards", what,
          path[PathRecord::kSl].value, where);
}

std::vector<PortNumber> multicast_ports(Session& session, const Station& station, Lid mlid) {
  using Block = wire::MftBlock;
  if (station.info().has(wire::Capability::kMulticastFdbTop)) {
    const Lid top = session.read<wire::SwitchInfo>(station.path)[wire::SwitchInfo::kMulticastTop];
    if (top != Lid() && mlid > top) return {};
  }
  const std::size_t index = mlid.value - kFirstMulticastLid.value;
  std::vector<PortNumber> ports;
  unsigned mask = 0;
  for (const auto& [port, socket] : station.sockets) {
    const std::size_t bit = port % Block::kPortsPerPosition;
    if (bit == 0) {
      const std::uint32_t modifier =
          Block::modifier(port / Block::kPortsPerPosition, index / Block::kEntries);
      mask = session.read<Block>(station.path, modifier).at(index % Block::kEntries);
    }
    if ((mask >> bit & 1) != 0 && socket.peer != nullptr) ports.push_back(port);
  }
  return ports;
}

}  // namespace

void check_path(Session& session, const Station& source, const Station& destination, const PathRecord& path) {
  const std::string what = fmt::format("the path from {} to {}", source.name(), destination.name());
  require(source.owns(path[PathRecord::kSourceLid]) && destination.owns(path[PathRecord::kDestinationLid]),
          "{} runs from LID {} to LID {}", what, path[PathRecord::kSourceLid],
          path[PathRecord::kDestinationLid]);
  require(path[PathRecord::kSourceGid].guid == source.guid() &&
              path[PathRecord::kDestinationGid].guid == destination.guid(),
          "{} has the GIDs {} and {}", what, path[PathRecord::kSourceGid], path[PathRecord::kDestinationGid]);
  require(source.can_talk_to(destination, path[PathRecord::kPKey]),
          "{} has P_Key {}, which they do not share", what, path[PathRecord::kPKey]);
  require(wire::is_valid(path[PathRecord::kMtu]) && wire::rate_of(path[PathRecord::kRate]).has_value(),
          "{} has an MTU or a rate that does not exist", what);

  for (const Hop& hop : follow_route(session, source, path[PathRecord::kDestinationLid])) {
    check_hop(session, hop, path, what);
  }
  if (!path[PathRecord::kReversible]) return;
  for (const Hop& hop : follow_route(session, destination, path[PathRecord::kSourceLid])) {
    check_hop(session, hop, path, what + ", reversed,");
  }
}

std::set<const Station*> multicast_receivers(Session& session, const Station& sender, Lid mlid) {
  std::set<const Station*> reached{&sender};
  std::vector<const Socket*> exits{&sender.sockets.at(sender.endport())};
  while (!exits.empty()) {
    const Socket& exit = *exits.back();
    exits.pop_back();
    if (exit.peer == nullptr) continue;
    require(reached.insert(exit.peer).second, "a packet from {} to MLID {:#x} reaches {} twice",
            sender.name(), mlid.value, exit.peer->name());
    if (!exit.peer->is_switch()) continue;
    for (const PortNumber port : multicast_ports(session, *exit.peer, mlid)) {
      if (port != exit.peer_port) exits.push_back(&exit.peer->sockets.at(port));
    }
  }
  std::erase_if(reached, [&](const Station* station) { return station->is_switch() || station == &sender; });
  return reached;
}

}  // namespace ibsmd::osmtest
