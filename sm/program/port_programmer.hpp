#pragma once

#include "sm/program/programmer.hpp"
#include "sm/program/quarantine.hpp"
#include "sm/sweep/dirty_set.hpp"

namespace ibsmd::sm {

// Sets each port's PortInfo, and takes links to Active.
class PortProgrammer {
 public:
  PortProgrammer(Context& context, Quarantine& quarantine, DirtySet& dirty)
      : context_(context), subnet_(context.subnet), quarantine_(quarantine), dirty_(dirty) {}

  // Addresses and link parameters. A running host that needs only to learn of us is left for announce().
  vendor::Task<> configure();
  // Tells running hosts who the master is, and to register again. The SA must be answering.
  vendor::Task<> announce();
  // The next announce() tells this port to register again.
  void repeat_announcement(PortIndex port) { announced_.invalidate(port); }

  // Arms all of `ports`, and then activates them. Both ends of each link must be among them.
  vendor::Task<> activate(std::vector<PortIndex> ports);

 private:
  vendor::Task<> configure_node(NodeIndex node);
  // The settings to write now, if there are any.
  std::optional<wire::PortInfo> settings_due(PortIndex port, bool announcing) const;
  bool is_unannounced(PortIndex port) const;
  vendor::Task<> write_settings(PortIndex port, wire::PortInfo wanted, bool announcing);
  vendor::Task<> announce_to(PortIndex port);
  vendor::Task<> restart_link(PortIndex port);
  vendor::Task<> raise_state(PortIndex port, wire::PortState state);
  vendor::Task<> confirm_links(NodeIndex node, std::vector<PortIndex> armed);
  wire::PortInfo state_change(PortIndex port, wire::PortState state) const;

  Context& context_;
  Subnet& subnet_;
  Quarantine& quarantine_;
  DirtySet& dirty_;
  // By port: of the last settings asked for and what the port made of them. Some ports ignore some fields,
  // and asking again would change nothing.
  std::vector<std::size_t> digests_;
  DoneThisIncarnation<PortIndex> announced_{subnet_};
  std::set<PortIndex> links_to_restart_;
};

}  // namespace ibsmd::sm
