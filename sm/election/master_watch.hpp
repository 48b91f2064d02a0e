#pragma once

#include "sm/election/peers.hpp"

namespace ibsmd::sm {

// The SM that a standby watches. This outlasts a discovery, so that its silence is counted from the start.
struct Superior {
  Guid guid;
  TimePoint last_hope;  // when it last showed that it is master, or is becoming one
  bool is_ibsmd = false;
  std::optional<Key> sm_key;  // the one that it shows, if we know that key

  // Whether it has been silent for too long, though its port has IsSM.
  bool is_overdue(const config::Election& election, TimePoint now) const;
};

// A standby's watch over its superior, which may also be an SM that is about to become master. It ends with
// the reason to look at the subnet again. That is no takeover yet: the discovery that follows may find the
// master by another route.
vendor::Task<std::string_view> watch_master(const Services& services, Peers& peers, StateKeeper& keeper,
                                            Superior& superior, wire::SmInfo self);

}  // namespace ibsmd::sm
