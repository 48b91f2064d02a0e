#include "sm/election/master_watch.hpp"

#include "sm/election/rules.hpp"

namespace ibsmd::sm {

using namespace std::chrono_literals;
using wire::SmInfo;
using wire::SmState;

bool Superior::is_overdue(const config::Election& election, TimePoint now) const {
  // OpenSM answers nothing while it routes a large fabric, and its own standby waits this long for it.
  constexpr config::Milliseconds kForeignPatience = 60s;
  return now - last_hope > (is_ibsmd ? election.patience : std::max(election.patience, kForeignPatience));
}

vendor::Task<std::string_view> watch_master(const Services& services, Peers& peers, StateKeeper& keeper,
                                            Superior& superior, SmInfo self) {
  constexpr auto kNudgeInterval = 5s;
  const vendor::Reactor& reactor = services.reactor;
  const Guid master = superior.guid;
  TimePoint next_nudge = reactor.now();
  bool was_master = false;
  while (true) {
    const TimePoint next_poll = reactor.now() + services.config.election.poll_interval;
    const std::optional<Peer> answer = co_await peers.poll(master);
    if (answer) {
      superior.is_ibsmd = answer->edition.has_value();
      if (answer->is_master()) keeper.note_master(superior.is_ibsmd);
      const Key shown = answer->info[SmInfo::kSmKey];
      superior.sm_key =
          answer->has_our_sm_key && superior.is_ibsmd && shown != Key() ? std::optional(shown) : std::nullopt;
    }
    if (!answer) {
      // Silence alone may be loss, or a busy master. Its port can say more.
      const std::optional<bool> has_is_sm = co_await peers.has_is_sm(master);
      if (!has_is_sm) co_return "cannot be reached";
      if (!*has_is_sm) co_return "has stopped";
      if (superior.is_overdue(services.config.election, reactor.now()))
        co_return "is running but does not answer";
    } else if (answer->is_master()) {
      superior.last_hope = reactor.now();
      was_master = true;
      self.set(SmInfo::kPriority, services.config.election.priority);
      if (answer->has_our_sm_key && outranks(self, answer->info) && reactor.now() >= next_nudge) {
        next_nudge = reactor.now() + kNudgeInterval;
        co_await peers.nudge(master);
      } else if (services.config.keys.m_key != Key()) {
        co_await peers.read_own_port();
      }
    } else if (was_master || answer->info[SmInfo::kState] == SmState::kNotActive) {
      co_return "is no longer master";
    } else if (answer->info[SmInfo::kState] == SmState::kDiscovering) {
      superior.last_hope = reactor.now();
    } else if (reactor.now() - superior.last_hope > services.config.election.patience) {
      co_return "has not become master";
    }
    co_await vendor::Delay(services.reactor, next_poll - reactor.now());
  }
}

}  // namespace ibsmd::sm
