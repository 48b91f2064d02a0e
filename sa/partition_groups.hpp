#pragma once

#include "config/config.hpp"
#include "sa/mgid.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::sa {

// The parameters, but for the MLID, of the groups that must exist before anybody joins. The default
// partition's come first, so that a shortage of MLIDs hits them last.
std::vector<wire::McMemberRecord> partition_groups(const config::Config& config);

}  // namespace ibsmd::sa
