#include "sa/partition_groups.hpp"

#include "sa/selectors.hpp"
#include "sm/policy/partition_policy.hpp"

namespace ibsmd::sa {
namespace {

using wire::McMemberRecord;

// An MGID begins ff, flags, scope, a signature and, for IPoIB, a P_Key.
constexpr unsigned kScopeShift = 48;
constexpr unsigned kPKeyShift = 16;
constexpr std::uint32_t kIpoibQKey = 0x0B1B;

bool is_ipoib_mgid(Gid mgid) {
  const std::uint64_t signature = mgid.prefix >> 32 & 0xFFFF;
  return signature == 0x401B || signature == 0x601B;
}

Gid completed_mgid(Gid mgid, PKey pkey, std::uint8_t scope) {
  const auto put = [&](unsigned shift, std::uint64_t mask, std::uint64_t value) {
    mgid.prefix = (mgid.prefix & ~(mask << shift)) | (value & mask) << shift;
  };
  put(kScopeShift, 0xF, scope);
  if (is_ipoib_mgid(mgid)) put(kPKeyShift, 0xFFFF, as_full_member(pkey).value);
  return mgid;
}

McMemberRecord parameters_of(const config::PartitionGroup& group, PKey pkey, std::uint8_t lifetime) {
  const Gid mgid =
      group.mgid ? completed_mgid(*group.mgid, pkey, group.scope) : broadcast_mgid(pkey, group.scope);
  McMemberRecord parameters;
  parameters.set(McMemberRecord::kMgid, mgid).set(McMemberRecord::kScope, group.scope);
  parameters.set(McMemberRecord::kPKey, as_full_member(pkey)).set(McMemberRecord::kSl, group.sl);
  parameters.set(McMemberRecord::kQKey, group.q_key.value_or(is_ipoib_mgid(mgid) ? kIpoibQKey : 0));
  parameters.set(McMemberRecord::kTrafficClass, group.traffic_class)
      .set(McMemberRecord::kFlowLabel, group.flow_label);
  Quality{group.mtu, group.rate, lifetime}.write_to(parameters);
  return parameters;
}

}  // namespace

Gid broadcast_mgid(PKey pkey, std::uint8_t scope) {
  return completed_mgid({0xFF10'401B'0000'0000, Guid(0xFFFF'FFFF)}, pkey, scope);
}

std::optional<Gid> broadcast_mgid_of(Gid mgid) {
  if (!is_ipoib_mgid(mgid)) return std::nullopt;
  return broadcast_mgid(PKey(mgid.prefix >> kPKeyShift & 0xFFFF), mgid.prefix >> kScopeShift & 0xF);
}

std::vector<McMemberRecord> partition_groups(const config::Config& config) {
  std::vector<McMemberRecord> groups;
  for (const config::Partition& partition : sm::partitions_in_force(config.partitions)) {
    for (const config::PartitionGroup& group : partition.groups) {
      groups.push_back(parameters_of(group, partition.key, config.subnet.subnet_timeout));
    }
  }
  std::ranges::stable_partition(
      groups, [](const auto& group) { return group[McMemberRecord::kPKey] == kDefaultPKey; });
  return groups;
}

}  // namespace ibsmd::sa
