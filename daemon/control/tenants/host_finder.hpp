#pragma once

#include "daemon/control/naming.hpp"

namespace ibsmd::control {

// By port GUID, with the name of its node. That is empty for one that is not in the fabric.
using HostPorts = std::map<Guid, std::string>;

// From the hosts in a command to their ports. Each function throws Refusal.
class HostFinder {
 public:
  HostFinder(const sm::View& view, const daemon::Tenants& tenants) : view_(view), tenants_(tenants) {}

  HostPorts in_fabric(const Words& hosts);
  // A name first means the ports that were put into these tenants under it. So a host can neither escape a
  // command nor take another's place in one by changing its description, and it need not be running.
  HostPorts among_members(const std::set<PKey>& keys, const Words& hosts);

 private:
  // Empty if it is unknown.
  HostPorts find_in_fabric(const std::string& host);
  void check_is_one_host(const std::string& host, const HostPorts& stored,
                         const std::vector<Guid>& nameless) const;
  void add_ports_of(sm::NodeIndex node, HostPorts& ports) const;

  const sm::View& view_;
  const daemon::Tenants& tenants_;
  // Made at the first need.
  std::optional<sm::Names> names_;
  std::map<std::string, std::vector<sm::NodeIndex>, std::less<>> servers_;
};

}  // namespace ibsmd::control
