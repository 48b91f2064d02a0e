#pragma once

#include <set>
#include <string>

#include "sm/context.hpp"
#include "sm/policy/partition_policy.hpp"

namespace ibsmd::sm {

// Tells of partitions that do not do what the administrator must have meant.
class PartitionChecks {
 public:
  explicit PartitionChecks(Context& context)
      : context_(context), log_(context.log, context.reactor.clock()) {}

  // In every sweep, once each port has its grant. `has_news` says whether any port or grant is new.
  void run(const PartitionPolicy& policy, const FoundPKeys& found, bool has_news);

 private:
  void warn_of_known_keys(const PartitionPolicy& policy);
  void warn_of_empty_partitions(const PartitionPolicy& policy);

  Context& context_;
  ThrottledLog log_;
  std::vector<std::string> node_guids_;
  // As last warned of.
  std::string known_keys_;
  std::set<PKey> empty_;
};

}  // namespace ibsmd::sm
