#include "daemon/ha/mirror/mirror_client.hpp"

#include "daemon/ha/merge.hpp"
#include "daemon/ha/mirror/foreign_master.hpp"
#include "daemon/ha/mirror/protocol.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

// Whole tables are dear for the master, so they are asked for seldom.
constexpr auto kQueryInterval = 2s;
// OpenSM logs an error for each request that it does not know.
constexpr unsigned kFirstProbes = 3;
constexpr unsigned kRoundsBetweenProbes = 30;
// The kernel's timeout covers the whole of a long reply, so it doubles after each failure.
constexpr std::chrono::milliseconds kFirstTimeout = 2s;
constexpr std::chrono::milliseconds kLongestTimeout = 16s;
constexpr vendor::Patience kChangesPatience{100ms, 3};
// An ibsmd that has been silent for this long may have been replaced by another SM on the same port.
constexpr auto kLongSilence = 10s;
// A port refuses the first block beyond its table, which ends a search sooner.
constexpr std::size_t kMostPKeyBlocks = 16;

}  // namespace

vendor::Task<> MirrorClient::fetch_once(std::chrono::milliseconds timeout) { co_await fetch(timeout); }

bool MirrorClient::has_settled_for_queries() const {
  return copy_ && is_foreign() && rounds_by_queries_ >= kFirstProbes;
}

void MirrorClient::forget() {
  copy_.reset();
  foreign_master_ = {};
  epoch_ = 0;
  is_failing_ = lacks_m_key_ = false;
  keys_.pair(std::nullopt);
}

vendor::Task<> MirrorClient::follow() {
  const TimePoint began = services_.reactor.now();
  std::chrono::milliseconds timeout = kFirstTimeout;
  while (true) {
    const TimePoint asked_at = services_.reactor.now();
    const Outcome outcome = co_await fetch(timeout);
    const bool has_timed_out = outcome == Outcome::kFailed && services_.reactor.now() - asked_at >= timeout;
    if (has_timed_out) timeout = std::min(2 * timeout, kLongestTimeout);
    if (outcome == Outcome::kUnchanged) timeout = kFirstTimeout;
    const bool is_stale =
        services_.reactor.now() - std::max(began, last_success_.value_or(began)) > kLongSilence;
    if (is_stale && !is_failing_) {
      services_.log.warn(
          "the master cannot be mirrored, so a takeover would forget its groups and services; unless it "
          "is only busy, check that both SMs have the same SA_Key");
    }
    is_failing_ = is_stale;
    // Asking again at once tells the master that the change has arrived.
    Duration pause = outcome == Outcome::kChanged ? Duration(5ms) : services_.config.election.poll_interval;
    if (outcome == Outcome::kByQueries) pause = std::max<Duration>(pause, kQueryInterval);
    // Only one page at a time, so that the archive never waits for the view.
    if ((outcome == Outcome::kChanged || outcome == Outcome::kUnchanged) && view_.is_behind()) {
      if (const bool has_arrived = co_await fetch_view_page(); has_arrived) pause = {};
    }
    co_await vendor::Delay(services_.reactor, pause);
  }
}

vendor::Task<MirrorClient::Outcome> MirrorClient::fetch(std::chrono::milliseconds timeout) {
  const std::optional<vendor::Address> master = co_await find_master();
  if (!master) co_return Outcome::kFailed;
  rounds_by_queries_ = master->lid == foreign_master_ ? rounds_by_queries_ + 1 : 0;
  if (rounds_by_queries_ < kFirstProbes || rounds_by_queries_ % kRoundsBetweenProbes == 0) {
    const Outcome outcome = co_await fetch_archive(*master, timeout);
    const bool is_trusted =
        master->lid == ibsmd_master_ && services_.reactor.now() - *last_success_ < kLongSilence;
    if (outcome != Outcome::kFailed || is_trusted) co_return outcome;
  }

  // A table that goes unanswered stays as we last knew it.
  Archive copied(services_.reactor.clock());
  take_registrations(copied, copy_ && is_foreign() ? *copy_ : own_);
  const bool is_copied = co_await copy_foreign_master(services_, client_, *master, timeout, copied);
  if (!is_copied) co_return Outcome::kFailed;
  copy_.emplace(std::move(copied));
  ibsmd_master_ = {};
  lacks_m_key_ = false;
  if (std::exchange(foreign_master_, master->lid) != master->lid) {
    services_.log.info(
        "mirroring the master at LID {} by SA queries; they hide the partitions that this port is not in, "
        "whose hosts will be asked to register again",
        master->lid);
  }
  epoch_ = 0;
  last_success_ = services_.reactor.now();
  on_change_();
  co_return Outcome::kByQueries;
}

vendor::Task<std::optional<vendor::Address>> MirrorClient::find_master() {
  using wire::PortInfo;
  const vendor::PortIdentity& identity = services_.dispatcher.identity();
  const vendor::SmpTarget self{{}, identity.guid, sm::m_key_of(services_.config.keys, identity.guid)};
  const auto reply = co_await services_.smps.get<PortInfo>(self, identity.number);
  const Lid master = reply.data[PortInfo::kMasterSmLid];
  const bool can_send = identity.number == 0 || reply.data[PortInfo::kState] == wire::PortState::kActive;
  if (!reply || !can_send || !is_unicast(master) || master == reply.data[PortInfo::kLid])
    co_return std::nullopt;
  if (epoch_ == 0) co_await find_default_pkey(self);
  co_return vendor::Address{.lid = master,
                            .qp = wire::kGeneralQp,
                            .sl = reply.data[PortInfo::kMasterSmSl],
                            .pkey_index = pkey_index_};
}

// The master is sure to be in the default partition alone, and another may have taken index 0 of this port.
vendor::Task<> MirrorClient::find_default_pkey(vendor::SmpTarget self) {
  using wire::PKeyBlock;
  for (std::size_t block = 0; block < kMostPKeyBlocks; ++block) {
    const auto reply = co_await services_.smps.get<PKeyBlock>(self, PKeyBlock::modifier(0, block));
    if (!reply) co_return;
    for (std::size_t entry = 0; entry < PKeyBlock::kEntries; ++entry) {
      if (!is_default_partition(reply.data.at(entry))) continue;
      pkey_index_ = static_cast<std::uint16_t>(block * PKeyBlock::kEntries + entry);
      co_return;
    }
  }
}

vendor::Task<MirrorClient::Outcome> MirrorClient::fetch_archive(vendor::Address master,
                                                                std::chrono::milliseconds timeout) {
  const std::vector<Credentials> choice = keys_.to_show();
  const Credentials shown = choice[keys_turn_ % choice.size()];
  const wire::Mad request = request_for(kMirrorAttribute, {}, shown);
  const bool wants_changes = master.lid == ibsmd_master_ && epoch_ != 0;
  const vendor::Patience patience = wants_changes ? kChangesPatience : vendor::Patience{timeout};
  const std::optional<vendor::Message> reply = co_await client_.ask(master, request, patience);
  if (!reply || reply->mad[wire::Mad::kStatus] != wire::Status::kOk) {
    epoch_ = 0;
    ++keys_turn_;
    co_return Outcome::kFailed;
  }

  const Outcome outcome = apply(*reply);
  if (outcome == Outcome::kFailed) co_return outcome;
  if (std::exchange(ibsmd_master_, master.lid) != master.lid)
    services_.log.info("mirroring the master at LID {}", master.lid);
  master_address_ = master;
  foreign_master_ = {};
  last_success_ = services_.reactor.now();
  // Only a master that has an M_Key, and finds it among ours, confirms any of them.
  keys_.pair(lacks_m_key_ ? Credentials{shown.sm_key, shown.sa_key} : shown);
  if (outcome == Outcome::kChanged) on_change_();
  co_return outcome;
}

wire::Mad MirrorClient::request_for(wire::AttributeId attribute, ViewRequest asked,
                                    const Credentials& shown) const {
  MirrorRequest head;
  head.set(MirrorRequest::kMKeys, ShownMKeys::of(shown.m_keys));
  head.set(MirrorRequest::kSmKey, shown.sm_key).set(MirrorRequest::kVersion, kMirrorVersion);
  head.set(MirrorRequest::kEpoch, epoch_).set(MirrorRequest::kGeneration, generation_);
  asked.set(ViewRequest::kMirror, head);
  wire::Mad request =
      wire::Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kGetTable, attribute);
  return request.set(wire::Sa::kSmKey, shown.sa_key)
      .set(wire::Sa::kData, wire::Bytes<200>::from(asked.bytes));
}

vendor::Task<bool> MirrorClient::fetch_view_page() {
  const std::vector<Credentials> choice = keys_.to_show();
  const wire::Mad request =
      request_for(kViewAttribute, view_.next_request(), choice[keys_turn_ % choice.size()]);
  const std::optional<vendor::Message> reply =
      co_await client_.ask(master_address_, request, {page_timeout_});
  if (!reply) page_timeout_ = std::min(2 * page_timeout_, kFirstTimeout);
  if (!reply || reply->mad[wire::Mad::kStatus] != wire::Status::kOk) co_return false;
  try {
    ByteReader reader(reply->bytes());
    reader.take(wire::Sa::kHeaderSize);
    view_.apply(reader.rest());
  } catch (const Undecodable&) {
    co_return false;
  }
  co_return true;
}

MirrorClient::Outcome MirrorClient::apply(const vendor::Message& reply) {
  MirrorReply head;
  try {
    ByteReader reader(reply.bytes());
    reader.take(wire::Sa::kHeaderSize);
    head = reader.get<MirrorReply>();
    const ByteView chunks = reader.take(head[MirrorReply::kLength]);
    if (head[MirrorReply::kIsComplete]) {
      Archive whole(services_.reactor.clock());
      whole.apply(chunks, Archive::Scope::kMirror, true);
      copy_.emplace(std::move(whole));
    } else if (epoch_ != 0) {
      copy_->apply(chunks, Archive::Scope::kMirror, false);
    } else {
      return Outcome::kFailed;
    }
  } catch (const Undecodable&) {
    return Outcome::kFailed;
  }

  lacks_m_key_ = head[MirrorReply::kLacksMKey];
  // Views are numbered afresh in each term.
  if (std::exchange(view_epoch_, head[MirrorReply::kEpoch]) != head[MirrorReply::kEpoch]) view_ = {};
  view_.note_latest(head[MirrorReply::kView], services_.reactor.now());
  epoch_ = head[MirrorReply::kEpoch];
  const bool has_changed =
      std::exchange(generation_, head[MirrorReply::kGeneration]) != head[MirrorReply::kGeneration];
  return has_changed || head[MirrorReply::kIsComplete] ? Outcome::kChanged : Outcome::kUnchanged;
}

}  // namespace ibsmd::daemon
