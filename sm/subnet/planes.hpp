// XDR fabrics may join each adapter to several planes of switches. How LIDs and routes are shared between
// the planes is not public, so such a fabric is only recognised.
#pragma once

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// Whether `info` comes from another port of an adapter that is known, under the same port GUID.
bool is_another_plane(const Subnet& subnet, const wire::NodeInfo& info);
// An adapter with 1x links at XDR to several ASICs of one switch system.
std::optional<NodeIndex> find_adapter_with_planes(const Subnet& subnet);
std::string complain_of_planes(const Subnet& subnet, NodeIndex adapter);

}  // namespace ibsmd::sm
