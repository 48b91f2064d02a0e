#pragma once

#include <set>

#include "sm/problems.hpp"

namespace ibsmd::sm {

// Where the next discovery should look. Traps merge here, so a storm of them cannot outgrow the fabric.
struct DirtySet {
  bool any_switch = false;       // ask every switch whether a link has changed
  std::set<Guid> switches;       // ask these
  std::set<Place> ports;         // read these again, with what is cabled to them
  std::set<Lid> lids;            // likewise, for ports that no published view has yet
  std::set<Guid> virtual_hosts;  // read the virtual ports of these physical ones again

  bool empty() const {
    return !any_switch && switches.empty() && ports.empty() && lids.empty() && virtual_hosts.empty();
  }
};

}  // namespace ibsmd::sm
