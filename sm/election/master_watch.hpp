#pragma once

#include "sm/election/peers.hpp"

namespace ibsmd::sm {

// A standby's watch over `master`, which may also be an SM that is about to become one. It ends with the
// reason to look at the subnet again. That is no takeover yet: the discovery that follows may find the
// master by another route.
vendor::Task<std::string_view> watch_master(const Services& services, Peers& peers, Guid master,
                                            wire::SmInfo self);

}  // namespace ibsmd::sm
