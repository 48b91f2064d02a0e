#pragma once

#include "tests/kernel/fabric/firmware.hpp"

namespace ibsmd::kernel {

// The embedded fabric's switches, cables and agents, with some of its hosts played by the guest's kernel.
// Every packet follows the tables that the SM has written, whether it is a MAD, IPoIB or RDMA.
class GuestFabric {
 public:
  GuestFabric(const sim::Topology& topology, std::vector<sim::NodeId> guests);

  // The guest's adapters come and go together, as they do with their driver.
  void add_adapters();
  void remove_adapters() { firmware_.reset(); }
  void set_plugged(sim::PortRef end, bool plugged);
  // Of the packets for QP1, every `period`th is lost; with 0, none.
  void lose_gmps(std::size_t period) { loss_period_ = period; }

  // Works until the descriptor has something to read.
  void run_until_readable(int descriptor);

 private:
  void transmit(sim::PortRef source, const Frame& packet);
  void transmit_trap(const sim::Packet& trap);
  void direct(sim::PortRef source, Frame smp);
  void replicate(PortNumber in, sim::PortRef out, const Frame& packet, std::size_t hops);
  bool fits(sim::PortRef end, const Frame& packet) const;
  void arrive(sim::PortRef entry, const Frame& packet);

  vendor::SteadyClock clock_;
  sim::Hardware hardware_;
  std::vector<sim::NodeId> guests_;
  std::optional<Firmware> firmware_;
  std::size_t loss_period_ = 0;
  std::size_t gmps_ = 0;
};

}  // namespace ibsmd::kernel
