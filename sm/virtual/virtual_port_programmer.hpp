#pragma once

#include "sm/policy/partition_policy.hpp"
#include "sm/program/quarantine.hpp"
#include "sm/virtual/virtual_port_reader.hpp"

namespace ibsmd::sm {

// Gives virtual ports their P_Keys and LIDs, and only then activates them.
class VirtualPortProgrammer {
 public:
  VirtualPortProgrammer(Context& context, const Quarantine& quarantine, VirtualPortReader& reader)
      : context_(context), subnet_(context.subnet), quarantine_(quarantine), reader_(reader) {}

  // All that the virtual ports behind a physical one are granted.
  std::set<PKey> keys_behind(PortIndex host, PartitionPolicy& policy) const;
  // The two halves of a change of P_Keys. The first adds the partitions that a port has failed to leave, and
  // the second grants none of those.
  vendor::Task<> take_away(PartitionPolicy& policy, std::set<PKey>& unsafe);
  vendor::Task<> hand_out(PartitionPolicy& policy, const std::set<PKey>& unsafe);

  // After those: the ports that may hold other keys than they should.
  std::set<Guid> unfinished() const;

  vendor::Task<> give_lids();
  // Those that are running already are told to register again, once in a term.
  vendor::Task<> activate();
  void repeat_announcement(Guid port) { announced_.erase(port); }

 private:
  using Step = std::function<vendor::Task<>(PortIndex host, VirtualPort& port)>;

  vendor::Task<> for_each_port(Step step);
  vendor::Task<> for_ports_of(PortIndex host, const Step& step);
  const Grant& grant_for(PortIndex host, const VirtualPort& port, PartitionPolicy& policy) const;
  bool may_write(PortIndex host) const { return quarantine_.admits(host) && !reader_.has_failed(host); }
  vendor::Task<> take_from(PortIndex host, VirtualPort& port, const Grant& grant, std::set<PKey>& unsafe);
  vendor::Task<> hand_to(PortIndex host, VirtualPort& port, const Grant& grant, const std::set<PKey>& unsafe);
  vendor::Task<> write_pkeys(PortIndex host, VirtualPort& port, PKeyTable table);
  vendor::Task<> give_lid(PortIndex host, VirtualPort& port);
  vendor::Task<> activate_one(PortIndex host, VirtualPort& port);
  vendor::Task<vendor::SmpVerdict> write_info(PortIndex host, VirtualPort& port, wire::VPortInfo wanted);

  Context& context_;
  Subnet& subnet_;
  const Quarantine& quarantine_;
  VirtualPortReader& reader_;
  std::set<const VirtualPort*> keyed_;  // in this sweep
  std::set<Guid> announced_;
};

}  // namespace ibsmd::sm
