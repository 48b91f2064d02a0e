#pragma once

#include "sm/context.hpp"

namespace ibsmd::sm {

// Which nodes and ports may be programmed and used. One that fails a Set is left alone until its retry.
class Quarantine {
 public:
  explicit Quarantine(Context& context) : context_(context) {}

  // Directed routes reach a host that has no LID yet.
  bool may_read(PortIndex port) const;
  // A switch's port 0 stands for the switch.
  bool admits(PortIndex port) const;
  bool admits(NodeIndex switch_node) const { return admits(context_.subnet[switch_node].first_port); }
  // Neither end is quarantined, and any host on it has a LID.
  bool admits_link(PortIndex port) const;

  // A switch that falls silent is left alone as a whole, not one port and one timeout at a time.
  void fail(PortIndex port, const vendor::SmpVerdict& verdict);
  void fail(PortIndex port, std::string_view complaint);
  // Whether a switch or a cable between switches has failed in this sweep, so routes must avoid it.
  bool has_routing_failure() const { return routing_failure_; }
  void begin_sweep() { routing_failure_ = false; }

 private:
  Context& context_;
  bool routing_failure_ = false;
};

}  // namespace ibsmd::sm
