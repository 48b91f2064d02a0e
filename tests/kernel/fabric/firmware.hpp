#pragma once

#include "tests/kernel/fabric/channel.hpp"
#include "vendor/sim/hardware.hpp"

namespace ibsmd::kernel {

// Gives a MAD to the management agents of the node that it has entered. The result is the answer to a
// SOFTIB_MAD: its kind says what became of the MAD, and its payload is the reply, if there is one.
Frame serve_mad(sim::Hardware& hardware, sim::PortRef entry, const Frame& request);

// The device's half of the guest's adapters, each of which is a node of the embedded fabric. They exist,
// for the kernel and for the fabric, as long as this does.
class Firmware {
 public:
  using Transmit = std::function<void(sim::PortRef source, const Frame& packet)>;

  Firmware(sim::Hardware& hardware, std::vector<sim::NodeId> adapters, Transmit transmit);
  ~Firmware();
  Firmware(const Firmware&) = delete;
  Firmware& operator=(const Firmware&) = delete;

  int descriptor() const { return channel_.descriptor(); }
  // Handles all that the kernel has queued.
  void serve();
  // Tells the kernel of each port that has changed, as a real adapter does with an interrupt.
  void publish_ports();
  // False if that node is not one of the guest's.
  bool deliver(sim::PortRef entry, Frame packet);

 private:
  void change_capabilities(sim::PortRef place, const Frame& request);

  sim::Hardware& hardware_;
  std::vector<sim::NodeId> adapters_;
  Transmit transmit_;
  Channel channel_;
  std::map<sim::PortRef, std::vector<std::uint8_t>> published_;
};

}  // namespace ibsmd::kernel
