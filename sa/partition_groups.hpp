#pragma once

#include "config/config.hpp"
#include "sa/mgid.hpp"
#include "sm/multicast/groups.hpp"
#include "sm/subnet/view.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::sa {

// The parameters, but for the MLID, of the groups that must exist before anybody joins. The default
// partition's come first, so that a shortage of MLIDs hits them last.
std::vector<wire::McMemberRecord> partition_groups(const config::Config& config);

// In place of those, where nobody has written partitions: the permanent and broadcast groups as they are, and
// a broadcast group for each partition that the ports hold and that has none.
std::vector<wire::McMemberRecord> groups_as_found(const config::Config& config, const sm::View& view,
                                                  const sm::multicast::Groups& groups);

}  // namespace ibsmd::sa
