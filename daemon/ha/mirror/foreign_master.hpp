#pragma once

#include "daemon/ha/archive.hpp"
#include "sm/context.hpp"
#include "vendor/gmp_client.hpp"

namespace ibsmd::daemon {

// Fills the archive from the trusted SA queries that any master answers. False, with the archive
// unchanged, if the master does not list its nodes and groups.
vendor::Task<bool> copy_foreign_master(const sm::Services& services, vendor::GmpClient& client,
                                       vendor::Address master, std::chrono::milliseconds timeout,
                                       Archive& archive);

}  // namespace ibsmd::daemon
