#include "sa/partition_groups.hpp"

#include "sa/selectors.hpp"
#include "sm/policy/partition_policy.hpp"

namespace ibsmd::sa {
namespace {

using wire::McMemberRecord;

constexpr std::uint32_t kIpoibQKey = 0x0B1B;

McMemberRecord parameters_of(const config::PartitionGroup& group, PKey pkey, std::uint8_t lifetime) {
  const Gid mgid =
      group.mgid ? completed_mgid(*group.mgid, pkey, group.scope) : broadcast_mgid(pkey, group.scope);
  McMemberRecord parameters;
  parameters.set(McMemberRecord::kMgid, mgid).set(McMemberRecord::kScope, group.scope);
  parameters.set(McMemberRecord::kPKey, as_full_member(pkey)).set(McMemberRecord::kSl, group.sl);
  parameters.set(McMemberRecord::kQKey, group.q_key.value_or(is_ipoib(mgid) ? kIpoibQKey : 0));
  parameters.set(McMemberRecord::kTrafficClass, group.traffic_class)
      .set(McMemberRecord::kFlowLabel, group.flow_label);
  Quality{group.mtu, group.rate, lifetime}.write_to(parameters);
  return parameters;
}

}  // namespace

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

std::vector<McMemberRecord> groups_as_found(const config::Config& config, const sm::View& view,
                                            const sm::multicast::Groups& groups) {
  std::set<const sm::PKeyTable*> tables;
  for (const auto* const ports : {&view.endports(), &view.virtual_endports()}) {
    for (const sm::PortIndex port : *ports) tables.insert(view.subnet()[port].pkeys.get());
  }
  tables.erase(nullptr);
  std::set<PKey, std::greater<>> lacking{partition_of(kDefaultPKey)};
  for (const sm::PKeyTable* const table : tables) {
    for (const PKey key : *table) lacking.insert(partition_of(key));
  }
  lacking.erase(PKey());

  std::vector<McMemberRecord> wanted;
  for (const auto& [mlid, group] : groups) {
    const bool is_broadcast =
        group.mgid() == broadcast_mgid(group.pkey(), group.parameters[McMemberRecord::kScope]);
    if (group.permanent || is_broadcast) wanted.push_back(group.parameters);
    if (is_broadcast) lacking.erase(partition_of(group.pkey()));
  }
  for (const PKey key : lacking) wanted.push_back(parameters_of({}, key, config.subnet.subnet_timeout));
  return wanted;
}

}  // namespace ibsmd::sa
