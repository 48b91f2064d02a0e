#pragma once

#include "sm/context.hpp"
#include "sm/subnet/view.hpp"
#include "sm/sweep/dirty_set.hpp"
#include "vendor/wire/notice.hpp"

namespace ibsmd::sm {

// Represses each trap, and turns it into a suspicion for the next sweep.
class TrapReceiver {
 public:
  explicit TrapReceiver(const Services& services)
      : dispatcher_(services.dispatcher),
        clock_(services.reactor.clock()),
        keys_(services.config.keys),
        log_(services.log, services.reactor.clock()) {}

  // `view` is null before the first sweep ends. Returns the notice, unless the MAD is no trap.
  std::optional<wire::Notice> receive(const vendor::Message& trap, const View* view, DirtySet& dirty);

 private:
  void repress(const vendor::Message& trap, const wire::Notice& notice, const Port* source);
  void log_error_trap(const wire::Notice& notice, const std::string& source);

  vendor::Dispatcher& dispatcher_;
  const vendor::Clock& clock_;
  const config::Keys& keys_;
  ThrottledLog log_;
  std::set<Lid> tried_;
  TimePoint tried_until_;
};

}  // namespace ibsmd::sm
