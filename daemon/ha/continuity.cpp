#include "daemon/ha/continuity.hpp"

#include <boost/container_hash/hash.hpp>

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/merge.hpp"
#include "daemon/ha/state/state_loader.hpp"
#include "daemon/ha/view/view_file.hpp"
#include "vendor/job.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto kStandbyWait = 300ms;

std::uint64_t name_this_run(const sm::Services& services) {
  std::size_t run = services.dispatcher.identity().guid.value;
  boost::hash_combine(run, services.reactor.clock().wall_time().time_since_epoch().count());
  return run;
}

}  // namespace

Continuity::Continuity(const sm::Services& services, sm::PersistentState& persistent,
                       sa::Administrator& administrator, sm::LinkHealth& health, Storage* storage,
                       std::function<void(const News&)> on_news)
    : services_(services),
      persistent_(persistent),
      on_news_(std::move(on_news)),
      archive_(services.reactor.clock()),
      replica_(archive_, services.reactor.clock(), name_this_run(services)),
      archivist_(archive_, replica_, persistent, administrator, health, services.log),
      mirror_server_(services, archive_, archivist_, keys_),
      mirror_client_(services, administrator.client(), keys_, archive_, [this] { take_masters_copy(); }),
      exchange_(services, archive_, archivist_, keys_) {
  if (storage != nullptr) load_state(*storage, services.reactor.clock(), archive_, services.log);
  replica_.mark_loaded();
  if (storage == nullptr) return;
  load_records(storage->records(), archive_, services.log);
  records_writer_.emplace(services.reactor, storage->records(), Archive::Scope::kRecords, archive_,
                          archivist_, services.log);
  // An observer changes nothing that a later master on this host would act on.
  if (services.dispatcher.is_read_only()) return;
  storage_ = storage;
  writer_.emplace(services.reactor, storage->state(), Archive::Scope::kDisk, archive_, archivist_,
                  services.log);
  if (const std::optional<ByteString> file = storage->take_view())
    stored_view_ = decode_view_file(*file, services.reactor.clock().wall_time());
}

std::optional<sm::FormerView> Continuity::take_former_view() {
  // A master that hangs is waited for, and one whose host has gone costs a few timeouts.
  const TimePoint since = services_.reactor.now() - services_.config.election.patience - 5s;
  std::optional<ViewImage> image =
      stored_view_ ? std::exchange(stored_view_, std::nullopt) : mirror_client_.view().take(since);
  try {
    if (image) return std::move(*image).decode();
  } catch (const Undecodable& error) {
    services_.log.info("the last master's view is not used: {}", error.what());
  }
  return std::nullopt;
}

vendor::Task<> Continuity::look_at_master() {
  co_await mirror_client_.fetch_once(5s);
  const Archive* const copy = mirror_client_.copy();
  if (copy != nullptr) history_of(*copy).empty() ? take_registrations(archive_, *copy) : merge(*copy);
}

void Continuity::on_state(wire::SmState state) {
  following_ = {};
  mirror_server_.stop();
  archivist_.end_term();
  const bool was_standby = std::exchange(state_, state) == wire::SmState::kStandby;
  const Archive* const copy = mirror_client_.copy();
  // The master may have gone before it took our own changes.
  if (copy != nullptr && !history_of(*copy).empty() && state != wire::SmState::kStandby) merge(*copy);
  if (was_standby && !is_master_unmarked_ && mirror_client_.has_settled_for_queries()) take_plain_copy();
  if (was_standby || state == wire::SmState::kMaster) {
    mirror_client_.forget();
    is_master_unmarked_ = false;
  }
  replica_.renew_edition();

  if (state == wire::SmState::kMaster) {
    archivist_.begin_term();
    mirror_server_.start();
  } else if (state == wire::SmState::kStandby) {
    // This is no start any more: a takeover keeps the LIDs and routes that it finds.
    persistent_.wants_new_lids = persistent_.wants_new_routes = false;
    if (mirror_client_.copy() != nullptr) take_masters_copy();
    following_ = mirror_client_.follow();
  }
}

void Continuity::take_masters_copy() {
  const Archive& copy = *mirror_client_.copy();
  if (state_ == wire::SmState::kMaster) return;
  on_news_({.has_masters_copy = true});
  archivist_.merge_keys(services_.config.keys, &copy);
  if (!history_of(copy).empty()) {
    const Archive::Generation before = archive_.generation();
    replica_.follow(copy);
    if (std::max(archive_.generation(ChunkKind::kSettings), archive_.generation(ChunkKind::kTenants)) >
        before)
      on_news_({.has_settings = true});
  } else if (is_master_unmarked_) {
    take_plain_copy();
  }
}

// One without a history replaces what we have. That is right only where the master cannot take our changes:
// an ibsmd that was slow to answer as such, or has yet to change anything, will.
void Continuity::take_plain_copy() {
  take_registrations(archive_, *mirror_client_.copy());
  if (!mirror_client_.is_foreign()) archive_.copy(ChunkKind::kDrains, *mirror_client_.copy());
}

void Continuity::note_master(bool is_ibsmd) {
  const bool is_news = std::exchange(is_master_unmarked_, !is_ibsmd) == is_ibsmd;
  if (is_news && mirror_client_.copy() != nullptr) take_masters_copy();
}

vendor::Task<> Continuity::catch_up_with(std::vector<sm::Sibling> siblings) {
  for (const sm::Sibling& sibling : siblings) {
    const std::optional<Archive> theirs = co_await exchange_.fetch_news(sibling);
    if (!theirs) continue;
    services_.log.info("taking in the changes that the SM on {} has and we lack", sibling.name);
    merge(*theirs);
  }
}

void Continuity::merge(const Archive& other) {
  archivist_.capture();
  archivist_.merge_keys(services_.config.keys, &other);
  const Replica::Kinds kinds = replica_.merge(other);
  const bool has_settings = kinds.contains(ChunkKind::kSettings) || kinds.contains(ChunkKind::kTenants);
  if (!kinds.empty()) on_news_({has_settings, archivist_.restore_again(kinds), true});
}

bool Continuity::has_our_keys(Guid sibling) const {
  const Exchange::Standing* const standing = exchange_.standing_of(sibling);
  return standing == nullptr || standing->keys == Exchange::Standing::Keys::kFit;
}

// Until a master has stored the subnet's settings, an unmarked one may be our partner of an older release.
bool Continuity::is_partitioned() const {
  return has_had_partitions() && (state_ == wire::SmState::kMaster || settings_have_had_master_);
}

bool Continuity::has_had_partitions() const {
  const bool is_master = state_ == wire::SmState::kMaster;
  return written_partitions_divide_ || (is_master ? persistent_.found_pkeys.is_partitioned
                                                  : !archive_.get({ChunkKind::kFoundPKeys}).empty());
}

void Continuity::note_settings(bool have_had_master, bool partitions_divide) {
  settings_have_had_master_ = have_had_master;
  written_partitions_divide_ = partitions_divide;
}

bool Continuity::is_ahead_of_master() const {
  const History masters = mirror_client_.copy() != nullptr ? history_of(*mirror_client_.copy()) : History();
  return !masters.empty() && !masters.covers(replica_.history());
}

bool Continuity::remember_m_key(const config::Keys& keys) {
  const Archive::Generation before = archive_.generation();
  archivist_.merge_keys(keys);
  return archive_.generation() != before;
}

void Continuity::publish_differences(const config::SettingTexts& differences) {
  const Archive::Generation before = archive_.generation();
  archive_.put({ChunkKind::kFileDifferences}, encode_texts(differences));
  if (archive_.generation() != before) replica_.renew_edition();
}

vendor::Task<> Continuity::wait_for_standbys() { return mirror_server_.wait_for_standbys(kStandbyWait); }

void Continuity::stop() {
  last_view_ = mirror_server_.offered_view();
  on_state(wire::SmState::kNotActive);
}

vendor::Task<> Continuity::save_view() {
  if (!last_view_ || storage_ == nullptr) co_return;
  const WallTime now = services_.reactor.clock().wall_time();
  const auto write = [&](const std::stop_token&) { storage_->save_view(encode_view_file(*last_view_, now)); };
  vendor::Job job(services_.reactor, write);
  co_await job.finished();
}

vendor::Task<> Continuity::save() {
  archivist_.capture();
  if (writer_) co_await writer_->flush();
  if (records_writer_) co_await records_writer_->flush();
}

std::string Continuity::storage_error() const {
  if (writer_ && !writer_->error().empty()) return writer_->error();
  return records_writer_ ? records_writer_->error() : "";
}

}  // namespace ibsmd::daemon
