#pragma once

#include <map>

#include "sm/routing/verify/verifier.hpp"

namespace ibsmd::sm::multicast {

// The ports by which each switch forwards a group's packets.
using Forwarding = std::map<Guid, routing::PortSet>;

// Where a member is cabled. One that only sends needs its switch on the tree, and no port.
struct Attachment {
  routing::SwitchIndex at = 0;
  PortNumber port = 0;
  bool receives = true;
};

// Which branches of a group's last tree may stay. New ones always keep to the routes' order of channels.
enum class Keep : std::uint8_t {
  kAll,         // for the verifier to judge
  kWithinOrder  // which is sure to close no credit loop
};

// A group's tree beside these routes. A branch stays until its members leave, or its cable goes or is
// drained.
Forwarding grow_tree(const routing::Routes& routes, Lid mlid, const std::vector<Attachment>& members,
                     const Forwarding& before, Keep keep);

}  // namespace ibsmd::sm::multicast
