#pragma once

#include "config/mistake.hpp"
#include "sm/listener.hpp"

namespace ibsmd::daemon {

// Hears of what happens in the daemon, after the daemon has dealt with it.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_state(wire::SmState state) = 0;
  virtual void on_sweep(const sm::SweepReport& report) = 0;
  virtual void on_cables(const sm::CableChanges& changes) = 0;
  // With no mistakes, the new configuration is in force.
  virtual void on_reload(const config::Mistakes& mistakes) = 0;
};

}  // namespace ibsmd::daemon
