#pragma once

#include "daemon/ha/archive.hpp"
#include "daemon/tenants/tenants.hpp"

namespace ibsmd::daemon {

// By number. The members are spread over many, so that a standby fetches little after a change.
using TenantChunks = std::map<std::uint16_t, ByteString>;

TenantChunks encode_tenants(const Tenants& tenants);
// A chunk that makes no sense is left out.
Tenants decode_tenants(const TenantChunks& chunks);

TenantChunks tenant_chunks(const Archive& archive);
void put_tenant_chunks(Archive& archive, TenantChunks chunks);

}  // namespace ibsmd::daemon
