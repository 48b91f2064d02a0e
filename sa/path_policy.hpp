#pragma once

#include <unordered_map>

#include "config/config.hpp"
#include "sm/policy/selector_index.hpp"

namespace ibsmd::sa {

// What a path query says of its purpose.
struct PathPurpose {
  std::optional<std::uint64_t> service_id;
  std::optional<std::uint16_t> qos_class;
  std::optional<PKey> pkey;
};

// What the configuration says about paths: the QoS policy, and the partitions' SLs.
class PathPolicy {
 public:
  // For each new view, since the ports may have changed too.
  void follow(const config::Config& config);

  bool has_levels() const { return !rules_.empty() || default_level_; }
  // That of the first rule that matches, or else the default one. Null if there is neither.
  const config::QosLevel* level_for(const sm::Subnet& subnet, sm::PortIndex from, sm::PortIndex to,
                                    const PathPurpose& purpose) const;
  Sl sl_of_partition(PKey key) const {
    return partition_of(key).value < sl_by_partition_.size() ? sl_by_partition_[partition_of(key).value]
                                                             : Sl();
  }

 private:
  using Matches = std::vector<sm::SelectorIndex::Id>;

  const Matches& matches_of(const sm::Subnet& subnet, sm::PortIndex port) const;

  std::vector<config::QosRule> rules_;
  std::optional<config::QosLevel> default_level_;
  sm::SelectorIndex selectors_;  // three for each rule: its source, destination and either end
  std::vector<Sl> sl_by_partition_;
  mutable std::unordered_map<Guid, Matches> matches_by_port_;
};

// Whether paths of this level may use the key.
bool level_allows(const config::QosLevel& level, PKey key);

}  // namespace ibsmd::sa
