#include "sa/path_policy.hpp"

#include "sm/policy/partition_policy.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::sa {
namespace {

using Ranges = std::vector<config::NumberRange>;

bool ranges_hold(const Ranges& ranges, std::uint64_t number) {
  return std::ranges::any_of(ranges,
                             [=](auto range) { return range.first <= number && number <= range.last; });
}

bool ranges_hold(const Ranges& ranges, PKey key) {
  return ranges_hold(ranges, partition_of(key).value) || ranges_hold(ranges, as_full_member(key).value);
}

// A query that does not give a value meets no criterion about it.
template <class Value>
bool meets_criterion(const Ranges& ranges, std::optional<Value> value) {
  return ranges.empty() || (value && ranges_hold(ranges, *value));
}

}  // namespace

bool level_allows(const config::QosLevel& level, PKey key) {
  return level.pkeys.empty() || ranges_hold(level.pkeys, key);
}

void PathPolicy::follow(const config::Config& config) {
  matches_by_port_.clear();
  sl_by_partition_.clear();
  for (const config::Partition& partition : sm::partitions_in_force(config.partitions)) {
    if (partition.sl == Sl()) continue;
    const std::size_t at = partition_of(partition.key).value;
    sl_by_partition_.resize(std::max(sl_by_partition_.size(), at + 1));
    sl_by_partition_[at] = partition.sl;
  }

  static const config::Qos no_policy;
  const config::Qos& qos = config.qos.enabled ? config.qos : no_policy;
  default_level_ = qos.default_level;
  if (rules_ == qos.rules) return;
  rules_ = qos.rules;
  std::vector<const config::PortSelector*> selectors;
  for (const config::QosRule& rule : rules_) {
    for (const auto* const end : {&rule.source, &rule.destination, &rule.either_end}) {
      selectors.push_back(*end ? &(*end)->ports : nullptr);
    }
  }
  selectors_ = sm::SelectorIndex(selectors);
}

const config::QosLevel* PathPolicy::level_for(const sm::Subnet& subnet, sm::PortIndex from, sm::PortIndex to,
                                              const PathPurpose& purpose) const {
  const auto selects = [&](const std::optional<config::QosPorts>& end, sm::SelectorIndex::Id id,
                           sm::PortIndex port) {
    const auto is_in = [&](PKey key) { return sm::is_member(subnet[port], key); };
    return !end || std::ranges::binary_search(matches_of(subnet, port), id) ||
           std::ranges::any_of(end->partitions, is_in);
  };
  sm::SelectorIndex::Id id = 0;
  for (const config::QosRule& rule : rules_) {
    if (meets_criterion(rule.service_ids, purpose.service_id) &&
        meets_criterion(rule.qos_classes, purpose.qos_class) && meets_criterion(rule.pkeys, purpose.pkey) &&
        selects(rule.source, id, from) && selects(rule.destination, id + 1, to) &&
        (selects(rule.either_end, id + 2, from) || selects(rule.either_end, id + 2, to))) {
      return &rule.level;
    }
    id += 3;
  }
  return default_level_ ? &*default_level_ : nullptr;
}

const PathPolicy::Matches& PathPolicy::matches_of(const sm::Subnet& subnet, sm::PortIndex port) const {
  const auto [entry, is_new] = matches_by_port_.try_emplace(subnet[port].guid);
  if (is_new) entry->second = selectors_.matches(sm::PortTraits::of(subnet, port));
  return entry->second;
}

}  // namespace ibsmd::sa
