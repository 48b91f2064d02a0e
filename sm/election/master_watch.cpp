#include "sm/election/master_watch.hpp"

#include "sm/election/rules.hpp"

namespace ibsmd::sm {

using namespace std::chrono_literals;
using wire::SmInfo;
using wire::SmState;

vendor::Task<std::string_view> watch_master(const Services& services, Peers& peers, Guid master,
                                            SmInfo self) {
  constexpr auto kNudgeInterval = 5s;
  const vendor::Reactor& reactor = services.reactor;
  TimePoint last_hope = reactor.now();
  TimePoint next_nudge = reactor.now();
  bool was_master = false;
  while (true) {
    const TimePoint next_poll = reactor.now() + services.config.election.poll_interval;
    const std::optional<SmInfo> answer = co_await peers.poll(master);
    const bool is_overdue = reactor.now() - last_hope > services.config.election.patience;
    if (!answer) {
      // Silence alone may be loss, or a busy master. Its port can say more.
      const std::optional<bool> has_is_sm = co_await peers.has_is_sm(master);
      if (!has_is_sm) co_return "cannot be reached";
      if (!*has_is_sm) co_return "has stopped";
      if (is_overdue) co_return "is running but does not answer";
    } else if ((*answer)[SmInfo::kState] == SmState::kMaster) {
      last_hope = reactor.now();
      was_master = true;
      self.set(SmInfo::kPriority, services.config.election.priority);
      if (outranks(self, *answer) && reactor.now() >= next_nudge) {
        next_nudge = reactor.now() + kNudgeInterval;
        co_await peers.nudge(master);
      } else if (services.config.keys.m_key != Key()) {
        co_await peers.read_own_port();
      }
    } else if (was_master || (*answer)[SmInfo::kState] == SmState::kNotActive) {
      co_return "is no longer master";
    } else if ((*answer)[SmInfo::kState] == SmState::kDiscovering) {
      last_hope = reactor.now();
    } else if (is_overdue) {
      co_return "has not become master";
    }
    co_await vendor::Delay(services.reactor, next_poll - reactor.now());
  }
}

}  // namespace ibsmd::sm
