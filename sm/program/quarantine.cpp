#include "sm/program/quarantine.hpp"

namespace ibsmd::sm {

bool Quarantine::may_read(PortIndex port) const {
  const Subnet& subnet = context_.subnet;
  const PortIndex endport = subnet.endport_of(port);
  const auto is_blocked = [this](PortIndex at) {
    return context_.problems.blocks(Problems::Stage::kProgramming, context_.place(at));
  };
  return subnet[port].known && !is_blocked(port) && (endport == port || !is_blocked(endport));
}

bool Quarantine::admits(PortIndex port) const {
  const Port& state = context_.subnet[port];
  const bool lacks_lid = state.is_endport() && state.number != 0 && state.lid == Lid();
  return !lacks_lid && may_read(port);
}

bool Quarantine::admits_link(PortIndex port) const {
  const Port& end = context_.subnet[port];
  return end.linked() && admits(port) && admits(end.peer);
}

void Quarantine::fail(PortIndex port, const vendor::SmpVerdict& verdict) {
  if (verdict.outcome != vendor::SmpOutcome::kSilent) return fail(port, verdict.complaint());
  const PortIndex endport = context_.subnet.endport_of(port);
  const wire::PortInfo& info = context_.subnet[endport].info;
  const bool is_locked = info[wire::PortInfo::kMKeyProtection] != 0 && info[wire::PortInfo::kMKey] == Key();
  fail(endport, is_locked ? "ignores Sets, and hides an M_Key that we do not know" : verdict.complaint());
}

void Quarantine::fail(PortIndex port, std::string_view complaint) {
  const Subnet& subnet = context_.subnet;
  const std::string name =
      subnet[port].number == 0 ? "switch " + subnet.name(subnet[port].node) : subnet.name(port);
  const std::string where =
      subnet[port].linked() ? fmt::format(", cabled to {},", subnet.name(subnet[port].peer)) : "";
  context_.problems.fail(
      Problems::Stage::kProgramming, context_.place(port),
      fmt::format("{}{} {}, and is left out; check or restart it", name, where, complaint));
  routing_failure_ |= subnet.node_of(port).is_switch() && !subnet.is_edge_port(port);
}

}  // namespace ibsmd::sm
