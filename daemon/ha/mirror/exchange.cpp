#include "daemon/ha/mirror/exchange.hpp"

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/checksum.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;
using vendor::Task;
using Keys = Exchange::Standing::Keys;

// Whoever can send an SMP can claim any GUID.
constexpr std::size_t kMostSnapshots = 8;
constexpr std::size_t kMostStandings = 256;
constexpr std::size_t kLargestSnapshot = std::size_t{128} << 20;
constexpr auto kSnapshotLife = 1min;
constexpr unsigned kTriesAtOnce = 3;
constexpr auto kPauseAfterFailure = 1s;

Trust trust_in(const SnapshotHead& head) { return std::min(Trust{head[SnapshotHead::kTrust]}, Trust::kAll); }

}  // namespace

const Exchange::Standing* Exchange::standing_of(Guid sibling) const {
  const auto found = standings_.find(sibling);
  return found == standings_.end() ? nullptr : &found->second;
}

Exchange::Standing& Exchange::standing(Guid sibling) {
  if (standings_.size() >= kMostStandings && !standings_.contains(sibling)) standings_.clear();
  return standings_[sibling];
}

Task<std::optional<Archive>> Exchange::fetch_news(sm::Sibling sibling) {
  const Standing before = standing(sibling.guid);
  const bool is_current = before.edition == sibling.edition && before.key_revision == keys_.revision();
  if (is_current || services_.reactor.now() < before.next_try) co_return std::nullopt;

  std::optional<Fetched> summary;
  Credentials accepted;
  for (const Credentials& shown : keys_.to_show()) {
    accepted = shown;
    summary = co_await fetch(sibling, shown, false);
    if (!summary || trust_in(summary->head) != Trust::kNone) break;
  }
  Standing now{.next_try = services_.reactor.now() + kPauseAfterFailure};
  if (!summary) {
    standing(sibling.guid).next_try = now.next_try;
    co_return std::nullopt;
  }

  // It has found our keys to be its own, or not, so we know the same of its keys.
  const Trust trust = trust_in(summary->head);
  now.keys = trust == Trust::kNone                       ? Keys::kOtherSaKey
             : trust != Trust::kAll && keys_.has_m_key() ? Keys::kLacksMKey
                                                         : Keys::kFit;
  now.differences = decoded_or_empty(decode_texts, summary->archive.get({ChunkKind::kFileDifferences}));
  archivist_.capture();
  const bool has_news = now.keys == Keys::kFit && !history_of(archive_).covers(history_of(summary->archive));
  std::optional<Archive> news;
  if (has_news) {
    if (auto all = co_await fetch(sibling, accepted, true)) news.emplace(std::move(all->archive));
  }
  if (news || !has_news) now = {now.keys, now.differences, sibling.edition, keys_.revision()};
  standing(sibling.guid) = now;
  co_return news;
}

Task<std::optional<Exchange::Fetched>> Exchange::fetch(const sm::Sibling& sibling, const Credentials& shown,
                                                       bool wants_all) {
  PageRequest asked;
  asked.set(PageRequest::kAsker, services_.dispatcher.identity().guid)
      .set(PageRequest::kMark, sm::MarkedSmInfo::kIbsmd);
  asked.set(PageRequest::kSmKey, shown.sm_key).set(PageRequest::kSaKey, shown.sa_key);
  asked.set(PageRequest::kMKeys, ShownMKeys::of(shown.m_keys)).set(PageRequest::kWantsAll, wants_all);
  const vendor::SmpRequest request{sibling.target, wire::Method::kGet, wire::SmInfo::kAttribute, 0,
                                   wire::SmpData::from(asked.bytes)};

  for (unsigned tries = 0; tries < kTriesAtOnce; ++tries) {
    const auto first = co_await services_.smps.exchange<PageReply>(request);
    // After a cable has moved, the route may end at another SM, whose state says nothing of this one's.
    if (!first || first.data[PageReply::kResponder] != sibling.guid) break;
    const auto head = SnapshotHead::from(first.data[PageReply::kData].bytes);
    const std::size_t length = head[SnapshotHead::kLength];
    if (length < SnapshotHead::kSize || length > kLargestSnapshot) continue;

    const std::size_t pages = (length + PageReply::kPageSize - 1) / PageReply::kPageSize;
    ByteString bytes = ByteWriter().put(first.data[PageReply::kData]).take();
    bool has_failed = false;
    const auto fetch_one = [&](std::size_t at) {
      return fetch_page(request, at + 1, first.data[PageReply::kChecksum], bytes, has_failed);
    };
    co_await vendor::for_each_index(services_.reactor, pages - 1, services_.smps.limits().device_window,
                                    fetch_one);
    if (has_failed) continue;
    bytes.resize(length);
    if (checksum(bytes) != first.data[PageReply::kChecksum]) continue;

    Fetched fetched{head, Archive(services_.reactor.clock())};
    try {
      if (trust_in(head) != Trust::kNone)
        fetched.archive.apply(ByteView(bytes).subspan(SnapshotHead::kSize), Archive::Scope::kExchange, true);
    } catch (const Undecodable&) {
      break;
    }
    co_return fetched;
  }
  co_return std::nullopt;
}

Task<> Exchange::fetch_page(vendor::SmpRequest request, std::size_t page, std::uint32_t checksum,
                            ByteString& into, bool& has_failed) {
  if (has_failed) co_return;
  const PageRequest asked =
      PageRequest::from(request.data.bytes).set(PageRequest::kPage, static_cast<std::uint32_t>(page));
  request.data = wire::SmpData::from(asked.bytes);
  const auto reply = co_await services_.smps.exchange<PageReply>(request);
  has_failed |= !reply || reply.data[PageReply::kChecksum] != checksum;
  into.resize(std::max(into.size(), (page + 1) * PageReply::kPageSize));
  std::ranges::copy(reply.data[PageReply::kData].bytes, &into[page * PageReply::kPageSize]);
}

wire::SmpData Exchange::answer(const wire::SmpData& request, Key m_key) {
  const auto asked = PageRequest::from(request.bytes);
  Credentials shown{asked[PageRequest::kSmKey], asked[PageRequest::kSaKey],
                    asked[PageRequest::kMKeys].keys()};
  // An SM that was away while the M_Key changed may have read the new one from a port that shows it.
  const Trust trust = std::max(keys_.judge(shown), keys_.judge({shown.sm_key, shown.sa_key, {m_key}}));
  const Guid asker = asked[PageRequest::kAsker];
  const std::size_t offset = asked[PageRequest::kPage] * PageReply::kPageSize;
  if (offset == 0) {
    // A standby fetches nothing this way, and learns only here why its master ignores it.
    Keys& keys = standing(asker).keys;
    if (trust == Trust::kNone || keys == Keys::kOtherSaKey)
      keys = trust == Trust::kNone ? Keys::kOtherSaKey : Keys::kFit;
    take_snapshot(asker, trust, asked[PageRequest::kWantsAll]);
  }

  PageReply reply;
  const auto served = served_.find(asker);
  if (served != served_.end() && served->second.trust <= trust && offset < served->second.bytes.size()) {
    reply.set(PageReply::kChecksum, served->second.checksum);
    reply.set(PageReply::kData,
              wire::Bytes<PageReply::kPageSize>::from(ByteView(served->second.bytes).subspan(offset)));
  }
  return wire::SmpData::from(reply.bytes);
}

void Exchange::take_snapshot(Guid asker, Trust trust, bool is_all) {
  const TimePoint now = services_.reactor.now();
  std::erase_if(served_, [now](const auto& entry) { return now - entry.second.taken_at > kSnapshotLife; });
  if (served_.size() >= kMostSnapshots && !served_.contains(asker))
    served_.erase(
        std::ranges::min_element(served_, {}, [](const auto& entry) { return entry.second.taken_at; }));
  archivist_.capture();
  Served& served = served_[asker];
  if (served.generation == archive_.generation() && served.trust == trust && served.is_all == is_all) return;

  ByteString chunks;
  if (trust != Trust::kNone && is_all) {
    chunks = archive_.encode(Archive::Scope::kExchange, 0, keys_.censor_for(trust));
  } else if (trust != Trust::kNone) {
    Archive summary(services_.reactor.clock());
    for (const ChunkKind kind : {ChunkKind::kHistory, ChunkKind::kFileDifferences})
      summary.copy(kind, archive_);
    chunks = summary.encode(Archive::Scope::kExchange);
  }
  SnapshotHead head;
  head.set(SnapshotHead::kLength, static_cast<std::uint32_t>(SnapshotHead::kSize + chunks.size()));
  head.set(SnapshotHead::kTrust, static_cast<std::uint8_t>(trust));
  served = {ByteWriter().put(head, chunks).take(), 0, trust, is_all, archive_.generation(), now};
  served.checksum = checksum(served.bytes);
}

}  // namespace ibsmd::daemon
