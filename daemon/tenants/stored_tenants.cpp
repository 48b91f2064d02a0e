#include "daemon/tenants/stored_tenants.hpp"

#include "daemon/ha/chunks.hpp"

namespace ibsmd::daemon {
namespace {

constexpr std::uint16_t kTenantListChunk = 0;
// A prime, since a maker's GUIDs go up in even steps.
constexpr std::uint16_t kMemberChunks = 61;

Tenants decode_tenant_list(ByteView bytes) {
  Tenants tenants;
  ByteReader reader(bytes);
  tenants.has_closed_fabric = reader.get<bool>();
  while (!reader.at_end()) {
    const auto key = reader.get<PKey>();
    ByteReader entry(reader.take_counted());
    const Tenant tenant{decode_wall_time(entry), decode_wall_time(entry), entry.get<bool>(),
                        entry.take_text(),       entry.get<bool>(),       entry.get<wire::Mtu>(),
                        entry.get<Rate>(),       entry.get<Sl>()};
    if (key == PKey() || key >= partition_of(kDefaultPKey) || tenant.mtu < wire::Mtu::k256 ||
        tenant.mtu > wire::Mtu::k4096 || tenant.sl.value > 15)
      throw Undecodable("a tenant is impossible");
    tenants.by_key[key] = tenant;
  }
  return tenants;
}

std::map<Guid, Member> decode_members(ByteView bytes) {
  std::map<Guid, Member> members;
  for (ByteReader reader(bytes); !reader.at_end();) {
    Member& member = members[reader.get<Guid>()];
    ByteReader entry(reader.take_counted());
    member = {decode_wall_time(entry), entry.take_text()};
    for (ByteReader list(entry.take_counted()); !list.at_end();)
      member.memberships.push_back(
          {list.get<PKey>(), decode_wall_time(list), list.get<bool>(), list.get<bool>()});
  }
  return members;
}

}  // namespace

TenantChunks encode_tenants(const Tenants& tenants) {
  if (tenants == Tenants()) return {};
  std::map<std::uint16_t, ByteWriter> writers;
  ByteWriter& list = writers[kTenantListChunk].put(tenants.has_closed_fabric);
  for (const auto& [key, tenant] : tenants.by_key) {
    ByteWriter entry;
    entry.put(encode_wall_time(tenant.changed), encode_wall_time(tenant.created), tenant.is_deleted);
    entry.put_counted(tenant.name).put(tenant.has_ipoib, tenant.mtu, tenant.rate, tenant.sl);
    list.put(key).put_counted(entry.take());
  }
  for (const auto& [port, member] : tenants.members) {
    ByteWriter memberships;
    for (const Membership& one : member.memberships)
      memberships.put(one.key, encode_wall_time(one.tenant_created), one.is_full, one.wants_index0);
    ByteWriter entry;
    entry.put(encode_wall_time(member.changed)).put_counted(member.name).put_counted(memberships.take());
    writers[static_cast<std::uint16_t>(1 + port.value % kMemberChunks)].put(port).put_counted(entry.take());
  }
  TenantChunks chunks;
  for (auto& [number, writer] : writers) chunks[number] = writer.take();
  return chunks;
}

Tenants decode_tenants(const TenantChunks& chunks) {
  Tenants tenants;
  for (const auto& [number, bytes] : chunks) {
    if (number == kTenantListChunk) {
      tenants = decoded_or_empty(decode_tenant_list, bytes);
    } else {
      tenants.members.merge(decoded_or_empty(decode_members, bytes));
    }
  }
  return tenants;
}

TenantChunks tenant_chunks(const Archive& archive) {
  TenantChunks chunks;
  for (const ChunkId id : archive.ids(ChunkKind::kTenants))
    chunks[id.number].assign(archive.get(id).begin(), archive.get(id).end());
  return chunks;
}

void put_tenant_chunks(Archive& archive, TenantChunks chunks) {
  for (const ChunkId id : archive.ids(ChunkKind::kTenants)) chunks.try_emplace(id.number);
  for (auto& [number, bytes] : chunks) archive.put({ChunkKind::kTenants, number}, std::move(bytes));
}

}  // namespace ibsmd::daemon
