#include "daemon/ha/mirror/trust.hpp"

#include "daemon/ha/entries.hpp"
#include "daemon/ha/settings.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::daemon {
namespace {

ByteString without_secret_settings(ByteView chunk) {
  Settings settings = decoded_or_empty(decode_settings, chunk);
  for (auto& [key, held] : settings) {
    // One of a later release may be a secret too.
    const config::SubnetSetting* const setting = config::find_subnet_setting(key);
    if (setting != nullptr && (!setting->is_secret || held.text == setting->default_text())) continue;
    held.is_withheld = true;
    held.text.clear();
  }
  return encode_settings(settings);
}

ByteString without_service_keys(ByteView chunk) {
  ByteWriter writer;
  for (const auto& [identity, entry] : split_entries(ChunkKind::kServices, chunk, {})) {
    writer.put(wire::ServiceRecord::from(entry.bytes).set(wire::ServiceRecord::kKey, {}),
               ByteView(entry.bytes).subspan(wire::ServiceRecord::kSize));
  }
  return writer.take();
}

}  // namespace

void KeyRing::put_in_force(const config::Keys& keys, const config::Keys& in_file) {
  if (revision_ != 0 && keys == in_force_ && in_file == in_file_) return;
  if (revision_++ != 0 && keys != in_force_) previous_ = in_force_;
  in_force_ = announced_ = keys;
  in_file_ = in_file;
}

std::vector<Credentials> KeyRing::to_show() const {
  const config::Keys previous = previous_.value_or(in_force_);
  std::vector<Credentials> all;
  for (const config::Keys& keys : {in_force_, previous, in_file_}) {
    const Credentials shown{keys.sm_key, keys.sa_key, {in_force_.m_key, previous.m_key, in_file_.m_key}};
    if (std::ranges::count(all, shown) == 0) all.push_back(shown);
  }
  return all;
}

bool KeyRing::knows_sm_key(Key key, bool is_master) const {
  const auto has_it = [key](const Credentials& shown) { return shown.sm_key == key; };
  // A key that has been replaced for being known to all must not let a stranger in.
  return key == announced_.sm_key ||
         (!is_master && (paired_ || !config::is_well_known(key)) && std::ranges::any_of(to_show(), has_it));
}

Trust KeyRing::judge(const Credentials& shown) const {
  std::vector<Credentials> accepted{{in_force_.sm_key, in_force_.sa_key, {in_force_.m_key}},
                                    {announced_.sm_key, announced_.sa_key, {announced_.m_key}}};
  if (paired_) accepted.push_back(*paired_);
  const auto is_shown = [&](Key m_key) {
    return m_key != Key() && std::ranges::count(shown.m_keys, m_key) != 0;
  };
  const auto has_keys = [&](const Credentials& keys) {
    return keys.sm_key == shown.sm_key && keys.sa_key == shown.sa_key;
  };
  const auto has_m_key = [&](const Credentials& keys) { return std::ranges::any_of(keys.m_keys, is_shown); };
  if (std::ranges::none_of(accepted, has_keys)) return Trust::kNone;
  // The SM_Key proves nothing: an SM must show it to whoever asks.
  return !config::is_well_known(shown.sa_key) || std::ranges::any_of(accepted, has_m_key)
             ? Trust::kAll
             : Trust::kAllButSecrets;
}

Archive::Censor KeyRing::censor_for(Trust trust) const {
  if (trust == Trust::kAll) return {};
  // Without an M_Key any host can become master, and a pair that has no secret must not lose its services.
  return [hides_service_keys = has_m_key()](ChunkId id, ByteView chunk) -> std::optional<ByteString> {
    if (id.kind == ChunkKind::kMKeys || id.kind == ChunkKind::kMKeySeeds ||
        id.kind == ChunkKind::kImportedMKeys)
      return ByteString();
    if (id.kind == ChunkKind::kSettings) return without_secret_settings(chunk);
    if (id.kind == ChunkKind::kServices && hides_service_keys) return without_service_keys(chunk);
    return std::nullopt;
  };
}

}  // namespace ibsmd::daemon
