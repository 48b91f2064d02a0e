#include "sa/renewals.hpp"

#include "sa/group_keeper.hpp"
#include "vendor/log.hpp"
#include "vendor/waits.hpp"

namespace ibsmd::sa {

void Renewals::note_members() {
  stop();
  has_noted_ = true;
  for (const auto& [mlid, group] : context_.groups) {
    for (const auto& [guid, member] : group.members) awaited_.emplace_hint(awaited_.end(), mlid, guid);
  }
}

void Renewals::expect(Duration within) {
  if (!has_noted_) note_members();
  has_noted_ = false;
  if (!awaited_.empty()) waiting_ = wait_and_drop(within);
}

void Renewals::stop() {
  waiting_ = {};
  awaited_.clear();
  has_noted_ = false;
}

vendor::Task<> Renewals::wait_and_drop(Duration within) {
  constexpr std::chrono::seconds kLongestStall{1};
  constexpr std::size_t kDropsPerSlice = 256;
  // The wait starts again if a renewal may have been dropped, or may still be unread after a stall.
  for (bool has_listened = false; !has_listened;) {
    const auto unheard = [this] {
      return context_.counters.dropped_overload + context_.counters.dropped_not_master;
    };
    const std::uint64_t unheard_before = unheard();
    const TimePoint deadline = context_.reactor.now() + within;
    co_await vendor::Delay(context_.reactor, within);
    has_listened =
        context_.view && unheard() == unheard_before && context_.reactor.now() - deadline < kLongestStall;
  }

  std::size_t dropped = 0;
  while (!awaited_.empty()) {
    const auto [mlid, guid] = awaited_.extract(awaited_.begin()).value();
    const sm::multicast::Group* const group = context_.groups.find(mlid);
    if (group == nullptr || !group->members.contains(guid) || !was_told(group->members.at(guid))) continue;
    keeper_.set_member(mlid, guid, {});
    if (++dropped % kDropsPerSlice == 0) co_await vendor::Delay(context_.reactor);
  }
  if (dropped != 0)
    context_.log.info("multicast memberships that no host has renewed are dropped: {}", dropped);
}

// A port that still names another master has not heard from us.
bool Renewals::was_told(const sm::multicast::Member& member) const {
  const sm::Subnet& subnet = context_.view->subnet();
  const auto port = context_.view->find_endport(member.port);
  return port && !member.proxied && subnet[*port].info.has(wire::Capability::kClientReregister) &&
         subnet[*port].info[wire::PortInfo::kMasterSmLid] == subnet[subnet.local_port()].lid;
}

}  // namespace ibsmd::sa
