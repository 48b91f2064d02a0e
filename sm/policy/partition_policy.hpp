#pragma once

#include <set>

#include "config/partitions.hpp"
#include "sm/policy/found_pkeys.hpp"
#include "sm/policy/selector_index.hpp"

namespace ibsmd::sm {

// The P_Keys that a port may hold.
struct Grant {
  // Any key that is marked for index 0, then the default partition's, then the others.
  std::vector<PKey> keys;
  bool demands_index0 = false;

  friend auto operator<=>(const Grant&, const Grant&) = default;
};

// Says which partitions a port is in.
class PartitionPolicy {
 public:
  // `found` decides where no partitions are written. It must outlive the policy.
  explicit PartitionPolicy(config::Partitions partitions = {}, const FoundPKeys* found = nullptr);

  const config::Partitions& partitions() const { return partitions_; }
  bool reads_descriptions() const { return selectors_.reads_descriptions(); }

  // Ports with the same keys get the same object, which lasts as long as the policy.
  const Grant& grant_for(const PortTraits& port);
  // For the switch port that carries a host and its virtual ports.
  const Grant& widened(const Grant& grant, const std::set<PKey>& more);
  // Whether any port so far has got something else than full membership of the default partition.
  bool has_divided() const;
  // Those that any port so far has got.
  std::set<PKey> granted_partitions() const;

 private:
  struct Rule {
    std::size_t partition = 0;
    config::Membership membership{};
    bool wants_index0 = false;
  };

  Grant evaluate(const PortTraits& port) const;

  config::Partitions partitions_;
  const FoundPKeys* found_;
  std::vector<Rule> rules_;  // by the Id of their selector
  SelectorIndex selectors_;
  std::set<Grant> grants_;
};

// Whether they keep any port from any other.
bool divides(const config::Partitions& partitions);

// The partitions that both have, but with different multicast groups.
std::set<PKey> regrouped_partitions(const config::Partitions& before, const config::Partitions& after);

// The configured partitions, or the one of the default policy.
const std::vector<config::Partition>& partitions_in_force(const config::Partitions& partitions);

}  // namespace ibsmd::sm
