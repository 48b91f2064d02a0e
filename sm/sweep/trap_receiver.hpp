#pragma once

#include "sm/subnet/view.hpp"
#include "sm/sweep/context.hpp"
#include "sm/sweep/suspicions.hpp"
#include "vendor/wire/notice.hpp"

namespace ibsmd::sm {

// Represses each trap, and turns it into a suspicion for the next sweep.
class TrapReceiver {
 public:
  explicit TrapReceiver(const Services& services)
      : dispatcher_(services.dispatcher),
        keys_(services.config.keys),
        log_(services.log, services.reactor.clock()) {}

  // `view` is null before the first sweep ends. Returns the notice, unless the MAD is no trap.
  std::optional<wire::Notice> receive(const vendor::Message& trap, const View* view, Suspicions& suspicions);

 private:
  void log_error_trap(const wire::Notice& notice, const std::string& source);

  vendor::Dispatcher& dispatcher_;
  const config::Keys& keys_;
  ThrottledLog log_;
};

}  // namespace ibsmd::sm
