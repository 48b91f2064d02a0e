#pragma once

#include <functional>

#include "config/config.hpp"
#include "sa/counters.hpp"
#include "sa/path_policy.hpp"
#include "sa/state/aliases.hpp"
#include "sa/state/services.hpp"
#include "sa/state/subscriptions.hpp"
#include "sm/multicast/groups.hpp"
#include "sm/subnet/view.hpp"
#include "vendor/reactor.hpp"

namespace ibsmd {
class ThrottledLog;
}
namespace ibsmd::vendor {
class Vl15Queue;
}

namespace ibsmd::sa {

// What the parts of the SA share.
struct Context {
  vendor::Reactor& reactor;
  vendor::Vl15Queue& smps;
  const config::Config& config;
  ThrottledLog& log;
  sm::multicast::Groups& groups;

  std::shared_ptr<const sm::View> view;  // null while the SA is silent
  Services services;
  Subscriptions subscriptions;
  Aliases aliases;
  PathPolicy path_policy;
  std::function<std::vector<std::pair<Guid, wire::SmInfo>>()> managers;
  Counters counters;
  std::function<void(const std::vector<Guid>&)> ask_to_register;

  Gid gid_of(Guid guid) const { return {config.subnet.prefix, guid}; }
  bool is_local(Gid gid) const {
    return gid.prefix == config.subnet.prefix || gid.prefix == kLinkLocalPrefix;
  }
};

}  // namespace ibsmd::sa
