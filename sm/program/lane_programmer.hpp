#pragma once

#include <bitset>

#include "sm/policy/lane_settings.hpp"
#include "sm/program/fitness.hpp"

namespace ibsmd::sm {

// Keeps the SL-to-VL and arbitration tables in step with the QoS settings, if those are enabled.
// Reading a table costs as much as writing it, so one that is not known is written.
class LaneProgrammer {
 public:
  LaneProgrammer(Context& context, Fitness& fitness)
      : context_(context), subnet_(context.subnet), fitness_(fitness) {}

  // The ports must have their operational VLs. `routed_lanes` is how many the routes use.
  vendor::Task<> program(unsigned routed_lanes);

 private:
  using Ports = std::bitset<256>;

  struct Acknowledged {
    std::uint32_t incarnation = 0;
    std::shared_ptr<const LaneSettings> settings;
    Ports inputs;  // for which the port has `settings->sl_to_vl`; an adapter has only input 0
    std::optional<vendor::SmpVerdict> not_kept;  // a table that it took, but does not hold
  };

  // What one port lacks.
  struct Update {
    PortIndex port;
    std::shared_ptr<const LaneSettings> settings;
    Ports inputs;
    std::bitset<4> arbitration_blocks;
  };

  bool has_tables(PortIndex port) const;
  Ports inputs_of(NodeIndex node) const;
  const std::shared_ptr<const LaneSettings>& wanted_for(PortIndex port);
  std::vector<Update> plan(NodeIndex node);
  vendor::Task<> program_node(NodeIndex node);
  vendor::Task<> write(const Update& update);
  void fail(PortIndex port, const vendor::SmpVerdict& verdict);
  void note_tables_not_kept();

  Context& context_;
  Subnet& subnet_;
  Fitness& fitness_;
  // `wanted_` is true for these two.
  config::Qos qos_;
  unsigned routed_lanes_ = 1;
  std::map<LaneProfile, std::shared_ptr<const LaneSettings>> wanted_;
  std::vector<Acknowledged> acknowledged_;  // by port
};

}  // namespace ibsmd::sm
