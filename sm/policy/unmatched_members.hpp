// What the partitions name in vain.
#pragma once

#include <map>
#include <string>

#include "config/partitions.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// The GUIDs, ranges and patterns that match no port, as they would be written, by partition.
std::map<PKey, std::vector<std::string>> unmatched_members(const std::vector<config::Partition>& partitions,
                                                           const Subnet& subnet);

// A complaint for each member that is a node's GUID. Taking it for all of the node's ports would be unsafe:
// on some adapters it is also the GUID of one port, which may be unplugged.
std::vector<std::string> misplaced_node_guids(const std::vector<config::Partition>& partitions,
                                              const Subnet& subnet);

// "red (0x0010)"
std::string name_of(const config::Partition& partition);

}  // namespace ibsmd::sm
