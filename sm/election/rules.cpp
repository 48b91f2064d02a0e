#include "sm/election/rules.hpp"

namespace ibsmd::sm {
namespace {

using wire::SmControl;
using wire::SmInfo;
using wire::SmState;

template <class Predicate>
std::optional<SmInfo> best_of(std::span<const SmInfo> peers, Predicate qualifies) {
  std::optional<SmInfo> best;
  for (const SmInfo& peer : peers) {
    if (qualifies(peer) && (!best || outranks(peer, *best))) best = peer;
  }
  return best;
}

struct Transition {
  SmControl control;
  SmState sender;
  SmState from;
  SmState to;
};

constexpr std::array<Transition, 7> kTransitions{{
    {SmControl::kHandover, SmState::kMaster, SmState::kStandby, SmState::kMaster},
    {SmControl::kHandover, SmState::kMaster, SmState::kMaster, SmState::kMaster},
    {SmControl::kHandover, SmState::kMaster, SmState::kDiscovering, SmState::kMaster},
    {SmControl::kAcknowledge, SmState::kStandby, SmState::kStandby, SmState::kStandby},
    {SmControl::kDisable, SmState::kMaster, SmState::kStandby, SmState::kNotActive},
    {SmControl::kStandby, SmState::kMaster, SmState::kNotActive, SmState::kStandby},
    {SmControl::kDiscover, SmState::kMaster, SmState::kStandby, SmState::kDiscovering},
}};

}  // namespace

bool outranks(const SmInfo& one, const SmInfo& other) {
  if (one[SmInfo::kPriority] != other[SmInfo::kPriority])
    return one[SmInfo::kPriority] > other[SmInfo::kPriority];
  return one[SmInfo::kGuid] < other[SmInfo::kGuid];
}

std::optional<SmInfo> find_superior(const SmInfo& self, std::span<const SmInfo> peers) {
  const auto master =
      best_of(peers, [](const SmInfo& peer) { return peer[SmInfo::kState] == SmState::kMaster; });
  if (master) return master;
  return best_of(peers, [&](const SmInfo& peer) {
    return peer[SmInfo::kState] != SmState::kNotActive && outranks(peer, self);
  });
}

// A master comes first: a standby may need its link activated, which nobody does while there are two masters.
// One that is still discovering would only sweep again, and leave the subnet without a master meanwhile.
std::optional<SmInfo> find_heir(const SmInfo& self, std::span<const SmInfo> peers) {
  const auto best_in = [&](SmState state) {
    return best_of(peers,
                   [&](const SmInfo& peer) { return peer[SmInfo::kState] == state && outranks(peer, self); });
  };
  const auto master = best_in(SmState::kMaster);
  return master ? master : best_in(SmState::kStandby);
}

std::optional<SmInfo> find_best_standby(std::span<const SmInfo> peers) {
  return best_of(peers, [](const SmInfo& peer) { return peer[SmInfo::kState] == SmState::kStandby; });
}

bool is_our_key(Key ours, Key shown) {
  return shown == ours || (ours == Key(1) && (shown == Key() || shown == Key(std::uint64_t{1} << 56)));
}

std::optional<SmState> state_after(SmState state, SmControl control, SmState sender) {
  // An SM that acknowledges a handover may describe itself as it was, or as it now is.
  if (control == SmControl::kAcknowledge && sender == SmState::kMaster) sender = SmState::kStandby;
  for (const Transition& transition : kTransitions) {
    if (transition.control == control && transition.sender == sender && transition.from == state)
      return transition.to;
  }
  return std::nullopt;
}

std::string_view name_of(SmState state) {
  constexpr std::array<std::string_view, 4> kNames{"not active", "discovering", "standby", "master"};
  return kNames.at(static_cast<std::size_t>(state));
}

}  // namespace ibsmd::sm
