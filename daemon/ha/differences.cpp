#include "daemon/ha/differences.hpp"

#include <fmt/ranges.h>

#include "sm/policy/unmatched_members.hpp"

namespace ibsmd::daemon {
namespace {

constexpr std::size_t kMostDetails = 3;
constexpr std::size_t kLongestValueShown = 60;

std::set<Guid> guids_in(const config::Partition& partition) {
  std::set<Guid> guids;
  for (const config::PartitionMembers& members : partition.members)
    guids.insert(members.ports.guids.begin(), members.ports.guids.end());
  return guids;
}

// What `these` have and `those` lack.
void add_surplus(const std::vector<config::Partition>& these, const std::vector<config::Partition>& those,
                 std::string_view where, std::vector<std::string>& details) {
  std::map<PKey, const config::Partition*> others;
  for (const config::Partition& partition : those) others[partition.key] = &partition;
  for (const config::Partition& partition : these) {
    const auto other = others.find(partition.key);
    if (other == others.end()) {
      details.push_back(fmt::format("partition {} is only {}", sm::name_of(partition), where));
      continue;
    }
    const std::set<Guid> their_guids = guids_in(*other->second);
    for (const Guid guid : guids_in(partition)) {
      if (!their_guids.contains(guid))
        details.push_back(fmt::format("{} is in {} only {}", guid, sm::name_of(partition), where));
    }
  }
}

std::string describe_partitions(const std::vector<config::Partition>& file,
                                const std::vector<config::Partition>& in_force) {
  std::vector<std::string> details;
  add_surplus(file, in_force, "in the file", details);
  add_surplus(in_force, file, "in force", details);
  const bool has_same_guids = details.empty();
  for (std::size_t at = 0; has_same_guids && at < std::min(file.size(), in_force.size()); ++at) {
    if (file[at] != in_force[at])
      details.push_back(fmt::format("partition {} is not alike", sm::name_of(file[at])));
  }
  if (const std::size_t count = details.size(); count > kMostDetails) {
    details.resize(kMostDetails);
    details.push_back(fmt::format("and {} more", count - kMostDetails));
  }
  return fmt::format("differs: {}", fmt::join(details, "; "));
}

}  // namespace

std::string describe_difference(const config::SubnetSetting& setting, bool is_in_file,
                                const config::Config& file, const config::Config& in_force) {
  if (setting.key == config::kPartitionListKey && file.partitions.list && in_force.partitions.list)
    return describe_partitions(*file.partitions.list, *in_force.partitions.list);
  const std::string ours = setting.print(file);
  const std::string theirs = setting.print(in_force);
  const auto can_show = [&](const std::string& text) {
    return !setting.is_secret && text.size() <= kLongestValueShown && text.find('\n') == std::string::npos;
  };
  const auto shown = [](const std::string& text) { return text.empty() ? "empty" : text; };
  if (!is_in_file)
    return can_show(theirs) ? "is not in the file, but is " + shown(theirs) + " in force"
                            : "is in force, but not in the file";
  if (!can_show(ours) || !can_show(theirs)) return "is not the same in the file as in force";
  return fmt::format("is {} in the file, but {} in force", shown(ours), shown(theirs));
}

}  // namespace ibsmd::daemon
