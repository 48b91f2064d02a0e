#include "sm/sweep/key_finder.hpp"

namespace ibsmd::sm {

using vendor::SmpOutcome;
using vendor::Task;
using wire::PortInfo;

KeyFinder::KeyFinder(Context& context)
    : context_(context), last_good_(context.config.keys.m_key_per_port ? Key() : context.config.keys.m_key) {}

// The cable may lead elsewhere by now, so the key of its last neighbour is not shown if that is its own.
Key KeyFinder::likeliest_beyond(PortIndex port) const {
  const Subnet& subnet = context_.subnet;
  const KnownMKeys& known = context_.m_keys;
  if (subnet[port].linked()) {
    const Key last = subnet[subnet.endport_of(subnet[port].peer)].m_key;
    if (!context_.config.keys.m_key_per_port || std::ranges::count(known.shared, last) != 0) return last;
  }
  const auto imported = known.imported.find(holder_beyond(subnet, port));
  return has_met_imported_ && imported != known.imported.end() ? imported->second : last_good_;
}

Task<vendor::SmpReply<wire::SmpData>> KeyFinder::get_with_any_key(vendor::SmpRequest& request,
                                                                  KeyHolder holder) {
  std::vector<Key> keys = context_.m_keys.candidates(holder);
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
    if (turn == 0) break;
    const bool is_shared = std::ranges::count(context_.m_keys.shared, attempt.target.m_key) != 0;
    if (is_shared) last_good_ = attempt.target.m_key;
    has_met_imported_ = !is_shared;
    break;
  }
  co_return reply;
}

Task<Key> KeyFinder::key_for_sets(vendor::SmpRequest request, Guid endport, PortInfo info) {
  // At this level alone a port answers a wrong key, and then shows zero for its own.
  constexpr std::uint8_t kHidesKey = 1;
  if (info[PortInfo::kMKey] != Key() || info[PortInfo::kMKeyProtection] != kHidesKey)
    co_return info[PortInfo::kMKey];
  const std::vector<Key> candidates = context_.m_keys.candidates({endport});
  for (const Key key : candidates) {
    request.target.m_key = key;
    const auto reply = co_await context_.smps.exchange<PortInfo>(request);
    if (reply && reply.data[PortInfo::kMKey] == key) co_return key;
  }
  co_return Key();
}

}  // namespace ibsmd::sm
