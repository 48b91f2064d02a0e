#pragma once

#include <vector>

#include "config/mistake.hpp"
#include "sm/listener.hpp"

namespace ibsmd::daemon {

class Archive;
class Subscriber;
// They hear of an event in this order.
using Subscribers = std::vector<Subscriber*>;

// Hears of what happens in the daemon, after the daemon has dealt with it, for as long as it lives.
class Subscriber {
 public:
  explicit Subscriber(Subscribers& list) : list_(list) { list.push_back(this); }
  virtual ~Subscriber() { std::erase(list_, this); }
  Subscriber(const Subscriber&) = delete;
  Subscriber& operator=(const Subscriber&) = delete;

  virtual void on_state(wire::SmState /*state*/) {}
  virtual void on_sweep(const sm::SweepReport& /*report*/) {}
  virtual void on_cables(const sm::CableChanges& /*changes*/) {}
  // The mirror has changed.
  virtual void on_masters_copy(const Archive& /*copy*/) {}
  // With no mistakes, the new configuration is in force.
  virtual void on_reload(const config::Mistakes& /*mistakes*/) {}
  // No other reload is waiting.
  virtual void on_reloads_done() {}

 private:
  Subscribers& list_;
};

}  // namespace ibsmd::daemon
