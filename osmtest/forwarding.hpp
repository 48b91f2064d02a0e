#pragma once

// Follows packets through the tables that the switches hold now.

#include <set>

#include "osmtest/fabric.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::osmtest {

// Throws Failure unless a connection made from `path` would work between these two.
void check_path(Session& session, const Station& source, const Station& destination,
                const wire::PathRecord& path);

// The hosts that get a packet which `sender` addresses to `mlid`. Throws Failure if one gets it twice, or
// it loops.
std::set<const Station*> multicast_receivers(Session& session, const Station& sender, Lid mlid);

}  // namespace ibsmd::osmtest
