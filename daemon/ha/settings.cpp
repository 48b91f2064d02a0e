#include "daemon/ha/settings.hpp"

#include <fmt/format.h>

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/differences.hpp"
#include "daemon/ha/state/checksum.hpp"

namespace ibsmd::daemon {
namespace {

using config::SubnetSetting;
using Origin = SettingInForce::Origin;

template <class Map>
const typename Map::mapped_type* find_in(const Map& map, std::string_view key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// A lost file must not open the fabric. Partitions end only when that is written.
bool outlasts_its_line(const SubnetSetting& setting, const FileSettings& file) {
  return setting.key == config::kPartitionListKey ||
         (setting.is_guard() && file.config.provenance.has_no_file);
}

}  // namespace

ByteString encode_settings(const Settings& settings) {
  ByteWriter writer;
  for (const auto& [key, setting] : settings) {
    ByteWriter value;
    value.put(setting.origin, setting.version, encode_wall_time(setting.time), setting.author,
              setting.is_withheld);
    writer.put_counted(key).put_counted(value.put_counted(setting.text).take());
  }
  return writer.take();
}

Settings decode_settings(ByteView bytes) {
  Settings settings;
  for (ByteReader reader(bytes); !reader.at_end();) {
    SettingInForce& setting = settings[reader.take_text()];
    ByteReader value(reader.take_counted());
    setting = {std::min(value.get<Origin>(), Origin::kEdit),
               value.get<std::uint32_t>(),
               decode_wall_time(value),
               value.get<Guid>(),
               value.get<bool>(),
               value.take_text()};
  }
  return settings;
}

SettingInForce newest_of(const Settings& settings) {
  const auto newest = std::ranges::max_element(
      settings, {}, [](const auto& entry) { return std::pair(entry.second.version, entry.second.time); });
  return newest == settings.end() ? SettingInForce() : newest->second;
}

config::SettingTexts FileSettings::digests() const {
  // Never empty, so that it differs from having no record.
  config::SettingTexts digests{{"", ""}};
  for (const auto& [key, text] : written) digests.emplace(key, fmt::format("{:08x}", checksum(text)));
  return digests;
}

SettingsChange::SettingsChange(Settings settings, Guid author, WallTime now)
    : settings_(std::move(settings)), newest_(newest_of(settings_)), author_(author), now_(now) {}

void SettingsChange::put(std::string_view key, Origin origin, std::string text) {
  // Whatever the hosts' clocks say, a change is later than those that it follows.
  const WallTime time = std::max(now_, newest_.time + std::chrono::milliseconds(1));
  settings_[std::string(key)] = {origin, newest_.version + 1, time, author_, false, std::move(text)};
}

void SettingsChange::take_edits(const FileSettings& file, const config::SettingTexts& before) {
  const config::SettingTexts now = file.digests();
  for (const SubnetSetting& setting : config::subnet_settings()) {
    const std::string* const old_digest = find_in(before, setting.key);
    if (const std::string* const text = find_in(file.written, setting.key)) {
      if (old_digest == nullptr || *old_digest != *find_in(now, setting.key))
        put(setting.key, Origin::kEdit, *text);
    } else if (old_digest != nullptr && !outlasts_its_line(setting, file)) {
      put(setting.key, Origin::kEdit, setting.default_text());
    }
  }
}

void SettingsChange::take_whole_file(const FileSettings& file) {
  for (const auto& [key, text] : file.written) {
    const SettingInForce* const held = find_in(settings_, key);
    if (held == nullptr || !held->is_written() || held->is_withheld || held->text != text)
      put(key, Origin::kEdit, text);
  }
}

void SettingsChange::fill_gaps(const FileSettings& file) {
  for (const SubnetSetting& setting : config::subnet_settings()) {
    const SettingInForce* const held = find_in(settings_, setting.key);
    const std::string* const text = find_in(file.written, setting.key);
    if (text != nullptr && (held == nullptr || (!held->is_written() && held->text == *text))) {
      put(setting.key, Origin::kFirstReading, *text);
    } else if (held == nullptr && !setting.is_guard()) {
      put(setting.key, Origin::kDefault, setting.default_text());
    }
  }
}

void SettingsChange::adopt(const config::SettingTexts& shown, const config::SettingTexts& shown_before) {
  for (const auto& [key, text] : shown) {
    const SettingInForce* const held = find_in(settings_, key);
    const std::string* const before = find_in(shown_before, key);
    const bool is_settled =
        held != nullptr && !held->is_withheld &&
        (held->is_written() || held->text == text || (before != nullptr && *before == text));
    // Ports without a key are no reason to forget that somebody has chosen one, or may yet.
    const bool is_unknown = held == nullptr || held->is_withheld;
    if (is_unknown && text == config::find_subnet_setting(key)->default_text()) continue;
    if (!is_settled) put(key, Origin::kFabric, text);
  }
}

// Only a master stores a value for what nobody wrote.
bool have_had_master(const Settings& settings) {
  return std::ranges::any_of(settings, [](const auto& entry) { return !entry.second.is_written(); });
}

ResolvedSettings resolve(const FileSettings& file, const Settings& settings, const TenantChunks& tenants) {
  ResolvedSettings resolved{file.config};
  auto& written = resolved.config.provenance.written;
  const bool has_had_master = have_had_master(settings);
  for (const SubnetSetting& setting : config::subnet_settings()) {
    const SettingInForce* const held = find_in(settings, setting.key);
    const std::string* const in_file = find_in(file.written, setting.key);
    const std::string key(setting.key);
    const std::string file_text = in_file != nullptr ? *in_file : setting.default_text();
    const bool is_known = held != nullptr && !held->is_withheld;
    (is_known ? held->is_written() : in_file != nullptr) ? void(written.insert(key))
                                                         : void(written.erase(key));

    if (!is_known) {
      if (held == nullptr && has_had_master && file_text != setting.default_text())
        resolved.differences[key] = "is in the file but not in force, and a takeover would put it in force";
    } else if (held->text == file_text) {
      continue;
    } else if (!setting.parse(resolved.config, held->text)) {
      resolved.differences[key] = "has a value in force that this release cannot read, so the file's is used";
    } else if (in_file != nullptr || held->is_written()) {
      resolved.differences[key] =
          describe_difference(setting, in_file != nullptr, file.config, resolved.config);
    }
  }
  PartitionList& partitions = resolved.config.partitions.list;
  resolved.tenancy = std::make_shared<const Tenancy>(Tenancy{decode_tenants(tenants), std::move(partitions)});
  partitions = resolved.tenancy->partitions();
  return resolved;
}

}  // namespace ibsmd::daemon
