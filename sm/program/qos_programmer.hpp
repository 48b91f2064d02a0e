#pragma once

#include <bitset>

#include "sm/policy/vl_settings.hpp"
#include "sm/program/programmer.hpp"
#include "sm/program/quarantine.hpp"

namespace ibsmd::sm {

// Keeps the SL-to-VL and arbitration tables in step with the QoS settings, if those are enabled.
// Reading a table costs as much as writing it, so one that is not known is written.
class QosProgrammer {
 public:
  QosProgrammer(Context& context, Quarantine& quarantine)
      : context_(context), subnet_(context.subnet), quarantine_(quarantine) {}

  // The ports must have their operational VLs. `routed_vls` is how many the routes use.
  vendor::Task<> program(unsigned routed_vls);

 private:
  using Ports = std::bitset<256>;

  struct Acknowledged {
    std::shared_ptr<const VlSettings> settings;
    Ports inputs;  // for which the port has `settings->sl_to_vl`; an adapter has only input 0
    std::optional<vendor::SmpVerdict> not_kept;  // a table that it took, but does not hold
  };

  // What one port lacks.
  struct Update {
    PortIndex port;
    std::shared_ptr<const VlSettings> settings;
    Ports inputs;
    std::bitset<4> arbitration_blocks;
  };

  bool has_tables(PortIndex port) const;
  Ports inputs_of(NodeIndex node) const;
  const std::shared_ptr<const VlSettings>& wanted_for(PortIndex port);
  std::vector<Update> plan(NodeIndex node);
  vendor::Task<> program_node(NodeIndex node);
  vendor::Task<> write(const Update& update);
  vendor::Task<bool> map_all_inputs(const Update& update);
  void fail(PortIndex port, const vendor::SmpVerdict& verdict);
  void note_tables_not_kept();

  Context& context_;
  Subnet& subnet_;
  Quarantine& quarantine_;
  // `wanted_` is true for these two.
  config::Qos qos_;
  unsigned routed_vls_ = 1;
  std::map<VlProfile, std::shared_ptr<const VlSettings>> wanted_;
  PerIncarnation<PortIndex, Acknowledged> acknowledged_{subnet_};
};

}  // namespace ibsmd::sm
