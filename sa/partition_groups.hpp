#pragma once

#include "config/config.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::sa {

// The MGID of a partition's IPoIB broadcast group.
Gid broadcast_mgid(PKey pkey, std::uint8_t scope);
// The broadcast group whose parameters an IPoIB group shares. Nothing for other groups.
std::optional<Gid> broadcast_mgid_of(Gid mgid);

// The parameters, but for the MLID, of the groups that must exist before anybody joins. The default
// partition's come first, so that a shortage of MLIDs hits them last.
std::vector<wire::McMemberRecord> partition_groups(const config::Config& config);

}  // namespace ibsmd::sa
