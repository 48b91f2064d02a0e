// The subnet's settings, and the rules by which a file or the fabric changes them. No I/O.
#pragma once

#include <optional>

#include "config/subnet_settings.hpp"
#include "daemon/ha/bytes.hpp"
#include "daemon/tenants/stored_tenants.hpp"
#include "daemon/tenants/tenancy.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::daemon {

struct SettingInForce {
  // Each gives way to those below it.
  enum class Origin : std::uint8_t {
    kDefault,
    kFabric,        // as the running ports had it
    kFirstReading,  // of a file whose earlier content is not known
    kEdit,          // somebody has changed it on purpose
  };

  Origin origin = Origin::kDefault;
  std::uint32_t version = 0;  // of the settings as a whole, when this one was last changed
  WallTime time;
  Guid author;               // the port of the SM that made the change
  bool is_withheld = false;  // a secret that this SM was not trusted with
  std::string text;

  bool is_written() const { return origin >= Origin::kFirstReading; }
  // Of two that were set apart from each other, the greater wins.
  std::pair<Origin, WallTime> claim() const { return {origin, origin == Origin::kEdit ? time : WallTime()}; }

  friend bool operator==(const SettingInForce&, const SettingInForce&) = default;
};

// By key. One that guards the subnet has no entry until somebody writes it, or the ports show it.
using Settings = std::map<std::string, SettingInForce, std::less<>>;

ByteString encode_settings(const Settings& settings);
Settings decode_settings(ByteView bytes);

// The one that was changed last. Its version is that of the whole.
SettingInForce newest_of(const Settings& settings);
bool have_had_master(const Settings& settings);

// A configuration as it was read.
struct FileSettings {
  explicit FileSettings(config::Config read)
      : config(std::move(read)), written(written_subnet_settings(config)) {}

  // What a later reading is compared with. It holds no secret whole.
  config::SettingTexts digests() const;

  config::Config config;
  config::SettingTexts written;
};

// One new version of the settings.
class SettingsChange {
 public:
  SettingsChange(Settings settings, Guid author, WallTime now);

  // Those that have been edited in the file since it had the digests `before`.
  void take_edits(const FileSettings& file, const config::SettingTexts& before);
  // Every one that the file has, as a reload on the master means it.
  void take_whole_file(const FileSettings& file);
  // For a new master: those that the subnet has no value for.
  void fill_gaps(const FileSettings& file);
  // Those that nobody wrote, as the ports show them now. A port need not keep what it is given, so only what
  // differs from how they showed it to the last master counts.
  void adopt(const config::SettingTexts& shown, const config::SettingTexts& shown_before);

  const Settings& settings() const { return settings_; }

 private:
  void put(std::string_view key, SettingInForce::Origin origin, std::string text);

  Settings settings_;
  SettingInForce newest_;
  Guid author_;
  WallTime now_;
};

struct ResolvedSettings {
  config::Config config;  // the file's local settings, and the subnet's, with its tenants
  // By key: how the file differs from what is in force.
  config::SettingTexts differences;
  std::shared_ptr<const Tenancy> tenancy;
};

// It may parse a long list, so it is for jobs.
ResolvedSettings resolve(const FileSettings& file, const Settings& settings,
                         const TenantChunks& tenants = {});

}  // namespace ibsmd::daemon
