#include "sm/program/partition_checks.hpp"

#include <fmt/ranges.h>

#include "sm/policy/unmatched_members.hpp"

namespace ibsmd::sm {

void PartitionChecks::run(const PartitionPolicy& policy, const FoundPKeys& found, bool has_news) {
  constexpr std::size_t kMostNodeGuidsNamed = 20;
  warn_of_known_keys(policy);
  if (has_news) {
    warn_of_empty_partitions(policy);
    node_guids_ = misplaced_node_guids(partitions_in_force(policy.partitions()), context_.subnet);
    if (const std::size_t count = node_guids_.size(); count > kMostNodeGuidsNamed) {
      node_guids_.resize(kMostNodeGuidsNamed);
      node_guids_.push_back(fmt::format("{} more members are node GUIDs; `ibsmctl partitions` lists them",
                                        count - kMostNodeGuidsNamed));
    }
  }
  for (const std::string& text : node_guids_) context_.problems.note(text);
  if (!found.is_partitioned) return;
  context_.problems.note(
      "the fabric has partitions that no file gives, so each port keeps its P_Keys and new hosts reach only "
      "the SA; name the partition file and reload, or start from the list that `ibsmctl settings` prints; to "
      "open the fabric instead, write `partitions.list: [{key: 0x7fff, ipoib: true, members: {full: all}}]`");
}

void PartitionChecks::warn_of_empty_partitions(const PartitionPolicy& policy) {
  const std::set<PKey> in_use = policy.granted_partitions();
  std::set<PKey> empty;
  for (const config::Partition& partition : partitions_in_force(policy.partitions())) {
    if (partition.members.empty() || in_use.contains(partition.key)) continue;
    empty.insert(partition.key);
    if (empty_.contains(partition.key)) continue;
    log_.warn("no member of partition {} matches a port; `ibsmctl partitions` lists them",
              name_of(partition));
  }
  empty_ = std::move(empty);
}

void PartitionChecks::warn_of_known_keys(const PartitionPolicy& policy) {
  const config::Keys& keys = context_.config.keys;
  std::vector<std::string_view> known;
  if (policy.has_divided()) {
    if (keys.sm_key == config::Keys().sm_key) known.emplace_back("the default SM_Key");
    if (keys.sa_key == config::Keys().sa_key) known.emplace_back("the default SA_Key");
    if (keys.m_key == Key()) known.emplace_back("no M_Key");
  }
  const std::string text = fmt::format("{}", fmt::join(known, ", "));
  if (std::exchange(known_keys_, text) == text || text.empty()) return;
  context_.log.warn(
      "the subnet has partitions but {}, so root on any host can get round them; choose secret keys", text);
}

}  // namespace ibsmd::sm
