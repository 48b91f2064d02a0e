#pragma once

#include "sm/routing/routes.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// What a route can carry.
struct PathLimits {
  wire::Mtu mtu = wire::Mtu::k4096;
  Rate rate{std::numeric_limits<std::uint32_t>::max()};

  void pass(const Port& port);
  void pass(const PathLimits& other) { *this = {std::min(mtu, other.mtu), std::min(rate, other.rate)}; }
  bool fits_through(const PathLimits& other) const { return mtu <= other.mtu && rate <= other.rate; }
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
  // They are in the subnet as endports too, and most share the LID of their physical port.
  const std::vector<PortIndex>& virtual_endports() const { return virtual_endports_; }
  const std::vector<PortIndex>& router_ports() const { return router_ports_; }
  // By any LID of an LMC range. A shared LID is its owner's.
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
  struct HostCable {
    routing::SwitchIndex leaf = routing::kNoSwitch;
    PathLimits limits;
  };
  struct TrunkEnd {
    routing::SwitchIndex peer = routing::kNoSwitch;
    PathLimits limits;
  };

  routing::SwitchIndex leaf_of(PortIndex endport) const;
  void add_virtual_endports();
  void survey_cables(const std::vector<NodeIndex>& switches);
  void find_lids_on_weak_trunks();
  void note_weak_senders(routing::SwitchIndex through, Lid lid);
  std::optional<PathLimits> limits_between_hosts(PortIndex from, Lid to) const;

  Subnet subnet_;
  std::shared_ptr<const routing::Routes> routes_;
  std::vector<PortIndex> endports_;
  std::vector<PortIndex> virtual_endports_;
  std::vector<PortIndex> router_ports_;
  std::vector<PortIndex> endport_by_lid_;
  std::vector<routing::SwitchIndex> switch_by_node_;
  std::vector<const routing::Table*> tables_;
  std::vector<HostCable> host_cables_;  // by LID, for the hosts that the routes are sure to serve
  std::vector<TrunkEnd> trunks_;        // by switch, then port
  std::size_t stride_ = 0;
  // By LID: the leaf whose route to it crosses a trunk below the usual, or none, or many.
  std::vector<routing::SwitchIndex> weak_senders_;
  PathLimits usual_trunk_;
  PathLimits weakest_trunk_;
};

}  // namespace ibsmd::sm
