#pragma once

// What hosts ask of the SA in scenarios that are about something else.

#include "tests/support/client.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::support {

constexpr Gid test_mgid(std::uint16_t number) { return {0xFF15'1234'0000'0000, Guid(number + 1)}; }

// Creates the group if need be. Nothing if the SA refuses or is silent.
std::optional<wire::McMemberRecord> join(World& world, sim::PortRef host, Gid mgid,
                                         wire::JoinState state = wire::kFullMember);
bool leave(World& world, sim::PortRef host, Gid mgid, wire::JoinState state = wire::kFullMember);

}  // namespace ibsmd::support
