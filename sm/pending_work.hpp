#pragma once

#include "sm/sweep/dirty_set.hpp"

namespace ibsmd::sm {

// What the next sweep has to do.
struct PendingWork {
  DirtySet dirty;                      // to read again
  bool heavy_sweep = false;            // to read everything again
  bool programming = true;             // to compare all with what is wanted
  bool partitions = false;             // to do that for the P_Keys alone
  bool new_config = false;             // to take up a reload
  std::optional<TimePoint> newcomers;  // to take in, once they have been gathered: when the first was seen
  std::set<Guid> announcements;        // the ports to tell to register again

  bool has_demand() const { return programming || partitions || heavy_sweep; }
  bool empty() const { return !has_demand() && dirty.empty(); }
};

}  // namespace ibsmd::sm
