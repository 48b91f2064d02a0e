#include "daemon/ha/settings_keeper.hpp"

#include "config/mistake.hpp"
#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/checksum.hpp"
#include "sm/policy/partition_policy.hpp"
#include "sm/policy/running_settings.hpp"
#include "vendor/job.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;
using vendor::Task;

// It is stored, so it must not depend on how a release prints its configuration.
ByteString routing_digest(const config::Routing& routing) {
  std::string text = routing.tables_file.string();
  for (const std::string& engine : routing.engines) text += "," + engine;
  for (const Guid root : routing.roots) text += fmt::format(",{}", root);
  for (const auto* const ports : {&routing.order, &routing.compute_ports, &routing.io_ports}) {
    for (const Guid port : *ports) text += fmt::format(";{}", port);
  }
  return ByteWriter().put(checksum(text)).take();
}

}  // namespace

SettingsKeeper::SettingsKeeper(const sm::Services& services, Continuity& continuity,
                               sm::PersistentState& persistent, config::Config file, Commit commit)
    : services_(services),
      continuity_(continuity),
      commit_(std::move(commit)),
      file_(std::make_shared<const FileSettings>(std::move(file))) {
  // The other SMs may still have the keys that an edit replaces.
  const Settings before = settings();
  const TenantChunks tenants = tenant_chunks(continuity.archive());
  put_in_force(resolve(*file_, before, tenants), before);
  check(file_->config);
  store_file(false);
  if (const Settings edited = settings(); edited != before)
    put_in_force(resolve(*file_, edited, tenants), edited);

  const ByteView stored = continuity.archive().get({ChunkKind::kSettingsInForce});
  persistent.wants_new_routes =
      stored.size() > 1 && !std::ranges::equal(stored.subspan(1), routing_digest(resolved_.config.routing));
  persistent.wants_new_lids = resolved_.config.subnet.reassign_lids;
}

void SettingsKeeper::check(const config::Config& file) const {
  if (!file.partitions.default_file_is_missing || file.partitions.list || !continuity_.has_had_partitions())
    return;
  if (tenancy()->tenants.has_closed_fabric && !tenancy()->written) return;
  throw config::Error(
      "partitions", 0,
      "none are given, but some were in force, and partitions.default_file_is_missing is true; restore them, "
      "or to let every host reach every other, write `Default=0x7fff, ipoib : ALL=full ;` in partitions.conf "
      "or `partitions.list: [{key: 0x7fff, ipoib: true, members: {full: all}}]` in YAML");
}

void SettingsKeeper::check_against_tenants(const config::Config& file) const {
  config::Mistakes mistakes;
  for (std::string& clash : find_clashes(tenancy()->tenants, file.partitions.list))
    mistakes.push_back({"partitions", 0, std::move(clash)});
  if (!mistakes.empty()) throw config::Error(std::move(mistakes));
}

void SettingsKeeper::on_tenants_changed(TenantChunks tenants) {
  put_tenant_chunks(continuity_.archive(), std::move(tenants));
  is_unsaved_ = true;
  on_archive_changed();
}

Settings SettingsKeeper::settings() const {
  return decoded_or_empty(decode_settings, continuity_.archive().get({ChunkKind::kSettings}));
}

config::SettingTexts SettingsKeeper::stored_texts(ChunkKind kind) const {
  return decoded_or_empty(decode_texts, continuity_.archive().get({kind}));
}

SettingsChange SettingsKeeper::begin_change() const {
  return {settings(), services_.dispatcher.identity().guid, services_.reactor.clock().wall_time()};
}

void SettingsKeeper::take_file(SettingsChange& change, const FileSettings& file, bool is_master) const {
  // With no record of the last reading, nothing shows that anybody has changed the file.
  if (const auto before = stored_texts(ChunkKind::kFileAsLastRead); !before.empty())
    change.take_edits(file, before);
  if (is_master) change.take_whole_file(file);
}

void SettingsKeeper::take_fabric(SettingsChange& change, const FileSettings& file,
                                 const sm::Subnet& subnet) const {
  change.fill_gaps(file);
  change.adopt(sm::running_settings(subnet), stored_texts(ChunkKind::kRunningSettings));
}

void SettingsKeeper::store_file(bool is_master) {
  SettingsChange change = begin_change();
  take_file(change, *file_, is_master);
  Archive& archive = continuity_.archive();
  const Archive::Generation before = archive.generation();
  archive.put({ChunkKind::kSettings}, encode_settings(change.settings()));
  archive.put({ChunkKind::kFileAsLastRead}, encode_texts(file_->digests()));
  is_unsaved_ |= archive.generation() != before;
}

void SettingsKeeper::on_file_read(FileSettings file, bool is_master) {
  file_ = std::make_shared<const FileSettings>(std::move(file));
  store_file(is_master);
  on_archive_changed();
}

void SettingsKeeper::begin_term(const sm::Subnet& subnet) {
  SettingsChange change = begin_change();
  take_fabric(change, *file_, subnet);
  if (change.settings() == settings()) return;
  continuity_.archive().put({ChunkKind::kSettings}, encode_settings(change.settings()));
  on_archive_changed();
}

Settings SettingsKeeper::preview(const FileSettings& file, bool is_reload, const sm::Subnet& subnet) const {
  SettingsChange change = begin_change();
  take_file(change, file, is_reload);
  if (!is_reload) take_fabric(change, file, subnet);
  return change.settings();
}

void SettingsKeeper::note_running_settings(const sm::Subnet& subnet) {
  config::SettingTexts shown = sm::running_settings(subnet);
  std::erase_if(shown,
                [](const auto& entry) { return config::find_subnet_setting(entry.first)->is_guard(); });
  continuity_.archive().put({ChunkKind::kRunningSettings}, encode_texts(shown));
}

void SettingsKeeper::note_routes_programmed() {
  continuity_.archive().put({ChunkKind::kSettingsInForce},
                            ByteWriter().put(false, routing_digest(services_.config.routing)).take());
}

void SettingsKeeper::on_archive_changed() {
  continuity_.capture();
  is_outdated_ = true;
  if (!changing_.running()) changing_ = keep_changing();
}

Task<> SettingsKeeper::settled() {
  while (changing_.running()) co_await vendor::Delay(services_.reactor, 200us);
}

Task<> SettingsKeeper::keep_changing() {
  while (std::exchange(is_outdated_, false)) co_await change();
}

Task<> SettingsKeeper::change() {
  const std::shared_ptr<const FileSettings> file = file_;
  const Settings wanted = settings();
  const TenantChunks tenants = tenant_chunks(continuity_.archive());
  ResolvedSettings resolved;
  const auto work = [&](const std::stop_token&) { resolved = resolve(*file, wanted, tenants); };
  vendor::Job job(services_.reactor, work);
  co_await job.finished();

  const config::Config& running = services_.config;
  continuity_.keys().announce(resolved.config.keys);
  const bool is_new_key = continuity_.remember_m_key(resolved.config.keys);
  const bool moves_guards =
      resolved.config.keys != running.keys || resolved.config.partitions != running.partitions;
  if (std::exchange(is_unsaved_, false) || is_new_key || moves_guards) {
    co_await continuity_.save();
    co_await continuity_.wait_for_standbys();
  }
  put_in_force(std::move(resolved), wanted);
  commit_(resolved_.config);
}

void SettingsKeeper::put_in_force(ResolvedSettings resolved, const Settings& settings) {
  resolved_ = std::move(resolved);
  continuity_.keys().put_in_force(resolved_.config.keys, file_->config.keys);
  continuity_.publish_differences(resolved_.differences);
  const bool has_list = settings.contains(config::kPartitionListKey) || tenancy()->tenants.has_closed_fabric;
  continuity_.note_settings(have_had_master(settings), has_list && sm::divides(resolved_.config.partitions));
}

}  // namespace ibsmd::daemon
