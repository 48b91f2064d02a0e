#pragma once

#include <deque>
#include <map>

#include "osmtest/session.hpp"
#include "vendor/wire/attributes.hpp"
#include "vendor/wire/port_info.hpp"

namespace ibsmd::osmtest {

struct Station;

struct Socket {
  wire::PortInfo info;
  const Station* peer = nullptr;
  PortNumber peer_port = 0;
};

// What has a port GUID and a LID of its own: a switch, or one port of an adapter or router.
struct Station {
  bool is_switch() const { return node[wire::NodeInfo::kType] == wire::NodeType::kSwitch; }
  PortNumber endport() const { return is_switch() ? 0 : node[wire::NodeInfo::kLocalPort]; }
  const wire::PortInfo& info() const { return sockets.at(endport()).info; }
  Guid guid() const { return node[wire::NodeInfo::kPortGuid]; }
  Gid gid() const { return {info()[wire::PortInfo::kGidPrefix], guid()}; }
  Lid lid() const { return info()[wire::PortInfo::kLid]; }
  Lid last_lid() const { return lid() + ((1U << info()[wire::PortInfo::kLmc]) - 1); }
  bool owns(Lid other) const { return other >= lid() && other <= last_lid(); }
  std::string name() const;

  // Its entry for the partition of `key`; the full member's, if it has both.
  std::optional<PKey> membership(PKey key) const;
  // Both are in the partition, and one of them is a full member.
  bool can_talk_to(const Station& other, PKey partition) const;
  bool can_see(const Station& other) const;

  wire::DirectedPath path;
  wire::NodeInfo node;
  wire::NodeDescription description;
  std::vector<PKey> pkeys;  // without the table's trailing zeros
  std::map<PortNumber, Socket> sockets;
};

// The subnet as directed-route Gets show it. Nothing here comes from the SM.
class Fabric {
 public:
  // Throws Failure if the local port cannot be read.
  explicit Fabric(Session& session);
  Fabric(const Fabric&) = delete;
  Fabric& operator=(const Fabric&) = delete;

  const Station& self() const { return stations_.front(); }
  const std::deque<Station>& stations() const { return stations_; }
  const Station* find(Guid port_guid) const;
  // One complaint for each link whose far end could not be read.
  const std::vector<std::string>& blind_spots() const { return blind_spots_; }

 private:
  Station& add(Session& session, const wire::DirectedPath& path, const wire::NodeInfo& node);
  void cross(Session& session, Station& from, PortNumber port);

  std::deque<Station> stations_;
  std::map<Guid, Station*> by_guid_;
  std::vector<std::string> blind_spots_;
};

}  // namespace ibsmd::osmtest
