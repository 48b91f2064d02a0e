#include "sm/sweep/key_finder.hpp"

namespace ibsmd::sm {

using vendor::SmpOutcome;
using vendor::Task;
using wire::PortInfo;

Task<vendor::SmpReply<wire::SmpData>> KeyFinder::get_with_any_key(vendor::SmpRequest& request) {
  std::vector<Key> keys = context_.m_keys;
  std::erase(keys, request.target.m_key);
  // A port without a key accepts any, so zero need never be tried beside another.
  if (request.target.m_key != Key() || keys.empty()) keys.insert(keys.begin(), request.target.m_key);
  if (keys.size() == 1) {
    request.target.m_key = keys.front();
    co_return co_await context_.smps.exchange<wire::SmpData>(request);
  }

  // One try of each at a time: a wrong key must not cost every retry before the right one has had its turn.
  vendor::SmpReply<wire::SmpData> reply;
  const std::size_t rounds = request.single_try ? 1 : context_.smps.limits().retries + 1;
  for (std::size_t turn = 0; turn < rounds * keys.size(); ++turn) {
    vendor::SmpRequest attempt = request;
    attempt.target.m_key = keys[turn % keys.size()];
    attempt.single_try = context_.smps.limits().timeout;
    reply = co_await context_.smps.exchange<wire::SmpData>(attempt);
    if (reply.outcome == SmpOutcome::kSilent) continue;
    request.target.m_key = attempt.target.m_key;
    if (turn != 0) last_good_ = attempt.target.m_key;
    break;
  }
  co_return reply;
}

Task<Key> KeyFinder::key_for_sets(vendor::SmpRequest request, PortInfo info) {
  // At this level alone a port answers a wrong key, and then shows zero for its own.
  constexpr std::uint8_t kHidesKey = 1;
  if (info[PortInfo::kMKey] != Key() || info[PortInfo::kMKeyProtection] != kHidesKey)
    co_return info[PortInfo::kMKey];
  for (const Key key : std::vector(context_.m_keys)) {
    request.target.m_key = key;
    const auto reply = co_await context_.smps.exchange<PortInfo>(request);
    if (reply && reply.data[PortInfo::kMKey] == key) co_return key;
  }
  co_return Key();
}

}  // namespace ibsmd::sm
