#pragma once

#include <optional>
#include <string>

#include "vendor/wire/attributes.hpp"
#include "vendor/wire/port_info.hpp"

namespace ibsmd::rig {

// A MAD as ibsim carries it. Every number is big-endian, and a LID takes the first two of its bytes.
struct Datagram {
  std::uint32_t destination_lid = 0;
  std::uint32_t source_lid = 0;  // ibsim fills in a zero
  std::uint32_t destination_qp = 0;
  std::uint32_t source_qp = 0;
  std::uint32_t status = 0;  // not zero on one of our own that ibsim could not deliver
  std::uint64_t length = 0;
  wire::Mad mad;
};
static_assert(sizeof(Datagram) == 288);

// This process's attachment to the ibsim that IBSIM_SOCKNAME names, at the node that SIM_HOST names.
// If there is none, it says so and ends the process.
class IbsimLink {
 public:
  IbsimLink();

  // Carries Datagrams, and does not block.
  int data_socket() const { return data_; }

  wire::NodeInfo node_info() const;
  wire::PortInfo port_info() const;
  wire::PKeyBlock pkeys() const;
  void set_is_sm() const;
  // Frees one of ibsim's ten places, and clears IsSM.
  void detach() const;

 private:
  enum class Command : std::uint32_t {
    kError = 0,
    kConnect = 1,
    kDisconnect = 2,
    kGetNodeInfo = 7,
    kGetPortInfo = 8,
    kSetIsSm = 9,
    kGetPKeys = 10,
  };

  std::optional<wire::SmpData> command(Command type, const wire::SmpData& data = {}) const;
  wire::SmpData demand(Command type, const wire::SmpData& data = {}) const;
  bool attach(bool receives_requests);

  int control_ = -1;
  int data_ = -1;
  std::uint32_t client_ = 0;
};

}  // namespace ibsmd::rig
