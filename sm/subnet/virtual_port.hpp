#pragma once

#include <memory>
#include <vector>

#include "vendor/wire/virtual_ports.hpp"

namespace ibsmd::sm {

// A P_Key table by index, without its trailing empty entries.
using PKeyTable = std::vector<PKey>;

// The port of a virtual function, behind a physical one.
struct VirtualPort {
  enum class Standing : std::uint8_t {
    kGuest,
    kHostItself,  // the physical function, which has the physical port's GUID
    kImpostor,    // it has the GUID of another port
  };

  Guid guid() const { return info[wire::VPortInfo::kPortGuid]; }
  wire::PortState state() const { return info[wire::VPortInfo::kState]; }
  bool needs_lid() const { return standing == Standing::kGuest && info[wire::VPortInfo::kNeedsLid]; }

  std::uint16_t index = 0;
  wire::VPortInfo info;
  wire::NodeDescription description;
  std::size_t pkey_capacity = 0;
  PKeyTable held;  // all that it may hold
  Standing standing = Standing::kGuest;
  Lid lid;                                 // its own, as assigned
  std::shared_ptr<const PKeyTable> pkeys;  // those that it holds and may have; null until that is judged
};

}  // namespace ibsmd::sm
