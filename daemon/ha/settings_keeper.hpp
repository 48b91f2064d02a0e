#pragma once

#include "daemon/ha/continuity.hpp"
#include "daemon/ha/settings.hpp"

namespace ibsmd::daemon {

// The one way in which settings come into force, whether they come from a start, a reload, a command, another
// SM or the fabric: they are put in the archive, prepared, and then committed.
//
// To prepare is to store and mirror them. A port must never hold a key that a successor would not know.
class SettingsKeeper {
 public:
  using Commit = std::function<void(config::Config)>;

  // Throws config::Error as check() does.
  SettingsKeeper(const sm::Services& services, Continuity& continuity, sm::PersistentState& persistent,
                 config::Config file, Commit commit);

  // Those to start with. They are committed like any others.
  const config::Config& first_config() const { return resolved_.config; }
  // Throws config::Error if the file asks to be refused without its partitions.
  void check(const config::Config& file) const;
  // The same if it clashes with the tenants. A start is not refused for that.
  void check_against_tenants(const config::Config& file) const;

  // Each of these four starts a change.
  void on_tenants_changed(TenantChunks tenants);
  void on_file_read(FileSettings file, bool is_master);
  void on_archive_changed();
  // For a new master, before it programs anything.
  void begin_term(const sm::Subnet& subnet);
  // Ends when every change is in force.
  vendor::Task<> settled();
  void stop() { changing_ = {}; }

  // After the first sweep of a term.
  void note_running_settings(const sm::Subnet& subnet);
  void note_routes_programmed();

  // What a master's reload of this file would put in force, or else a takeover with it. Nothing is changed.
  Settings preview(const FileSettings& file, bool is_reload, const sm::Subnet& subnet) const;

  Settings settings() const;
  const std::shared_ptr<const FileSettings>& file() const { return file_; }
  const std::shared_ptr<const Tenancy>& tenancy() const { return resolved_.tenancy; }
  bool is_settled() const { return !changing_.running(); }
  const config::SettingTexts& differences() const { return resolved_.differences; }

 private:
  SettingsChange begin_change() const;
  config::SettingTexts stored_texts(ChunkKind kind) const;
  void take_file(SettingsChange& change, const FileSettings& file, bool is_master) const;
  void take_fabric(SettingsChange& change, const FileSettings& file, const sm::Subnet& subnet) const;
  void store_file(bool is_master);
  vendor::Task<> keep_changing();
  vendor::Task<> change();
  void put_in_force(ResolvedSettings resolved, const Settings& settings);

  sm::Services services_;
  Continuity& continuity_;
  Commit commit_;
  std::shared_ptr<const FileSettings> file_;
  ResolvedSettings resolved_;
  bool is_outdated_ = false;
  bool is_unsaved_ = false;
  vendor::Task<> changing_;
};

}  // namespace ibsmd::daemon
