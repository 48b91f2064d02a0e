#pragma once

// What hosts ask of the SA in scenarios that are about something else.

#include "tests/support/client.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::support {

constexpr Gid test_mgid(std::uint16_t number) { return {0xFF15'1234'0000'0000, Guid(number + 1)}; }

// Creates the group if need be. Nothing if the SA refuses or is silent.
std::optional<wire::McMemberRecord> join(World& world, sim::PortRef host, Gid mgid,
                                         wire::JoinState state = wire::kFullMember, PKey pkey = kDefaultPKey);
bool leave(World& world, sim::PortRef host, Gid mgid, wire::JoinState state = wire::kFullMember);

// Each says whether the SA agreed.
bool register_service(World& world, sim::PortRef host, std::uint64_t id,
                      std::uint32_t lease_seconds = wire::ServiceRecord::kEndlessLease);
bool delete_service(World& world, sim::PortRef host, std::uint64_t id);
std::optional<wire::ServiceRecord> find_service(World& world, sim::PortRef host, std::uint64_t id);
// To every generic trap.
bool subscribe(Client& client);
bool set_alias(World& world, sim::PortRef host, Guid alias);
std::optional<wire::PathRecord> find_path(World& world, sim::PortRef host, Gid destination);
inline std::optional<wire::PathRecord> find_path(World& world, sim::PortRef host, Guid destination) {
  return find_path(world, host, Gid{kLinkLocalPrefix, destination});
}

}  // namespace ibsmd::support
