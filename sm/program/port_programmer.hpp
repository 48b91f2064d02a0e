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
  // It has been told by other means. That counts unless its link has been down since.
  void note_announced(PortIndex port) {
    if (subnet_[port].state() == wire::PortState::kActive) announced_.insert(port);
  }

  // Arms all of `ports`, and then activates them. Both ends of each link must be among them.
  vendor::Task<> activate(std::vector<PortIndex> ports);

 private:
  using EnabledRates = std::array<std::uint8_t, 4>;  // the masks of widths, speeds and extended speeds

  // Some ports ignore some fields, and asking again would change nothing.
  struct LastSet {
    std::size_t digest = 0;  // of what was asked for, but for the rates, and of what the port made of it
    EnabledRates rates{};    // apart, since they are no longer asked for once the link runs
  };

  static EnabledRates rates_in(const wire::PortInfo& info);
  bool has_been_asked(PortIndex port, const wire::PortInfo& wanted) const;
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
  std::vector<LastSet> last_sets_;  // by port
  DoneThisIncarnation<PortIndex> announced_{subnet_};
  std::set<PortIndex> links_to_restart_;
};

}  // namespace ibsmd::sm
