#pragma once

#include "sm/routing/routes.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// What a route can carry.
struct PathLimits {
  wire::Mtu mtu = wire::Mtu::k4096;
  Rate rate{std::numeric_limits<std::uint32_t>::max()};

  void pass(const Port& port);
};

// The subnet and its routes as they were last programmed. It never changes, so the SA answers from it
// while the next sweep runs. Its indexes mean nothing in another view: keep GUIDs.
class View {
 public:
  View(Subnet subnet, std::shared_ptr<const routing::Routes> routes);

  const Subnet& subnet() const { return subnet_; }
  const std::shared_ptr<const routing::Routes>& routes() const { return routes_; }

  // Those that hold their LID, in order of it.
  const std::vector<PortIndex>& endports() const { return endports_; }
  // By any LID of an LMC range.
  std::optional<PortIndex> find_endport(Lid lid) const;
  std::optional<PortIndex> find_endport(Guid port_guid) const;

  // Null if the node is not a routed switch.
  const routing::Table* table(NodeIndex node) const { return tables_[node.value]; }
  // Follows the tables from an endport. Nothing if the LID is not reached.
  // Each port that the packet leaves by is appended to `hops`, if that is given.
  std::optional<PathLimits> trace(PortIndex from, Lid to, std::vector<PortIndex>* hops = nullptr) const;
  // The SL that the routes need between two endports. Nothing if any will do.
  std::optional<Sl> required_sl(PortIndex from, PortIndex to) const;

 private:
  routing::SwitchIndex leaf_of(PortIndex endport) const;
  void survey_cables(const std::vector<NodeIndex>& switches);
  std::optional<PathLimits> limits_without_walking(PortIndex from, Lid to) const;

  Subnet subnet_;
  std::shared_ptr<const routing::Routes> routes_;
  std::vector<PortIndex> endports_;
  std::vector<PortIndex> endport_by_lid_;
  std::vector<routing::SwitchIndex> switch_by_node_;
  std::vector<const routing::Table*> tables_;
  // For each LID of a host that the routes are sure to serve: what its own cable carries.
  std::vector<std::optional<PathLimits>> host_cables_;
  PathLimits weakest_trunk_;
};

}  // namespace ibsmd::sm
