#include "daemon/ha/state/state_loader.hpp"

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/opensm_cache.hpp"
#include "daemon/ha/state/state_file.hpp"

namespace ibsmd::daemon {
namespace {

template <class Parse, class Encode>
void import_file(Storage& storage, std::string_view name, Parse parse, Encode encode, ChunkKind kind,
                 Archive& archive, Log& log) {
  std::optional<std::string> text;
  try {
    text = storage.read_opensm_file(name);
  } catch (const std::runtime_error& error) {
    log.warn("OpenSM's {} is not imported: {}", name, error.what());
  }
  if (!text) return;
  const auto imported = parse(*text);
  archive.put({kind}, encode(imported.contents));
  log.info("imported {} entries from OpenSM's {}", imported.contents.size(), name);
  if (imported.bad_lines.empty()) return;
  log.warn("left out {} lines of OpenSM's {} that are malformed or clash, first line {}",
           imported.bad_lines.size(), name, imported.bad_lines.front());
}

StateFile unseal(ByteView bytes, const StoredFile& source) {
  const StateFile file = unseal_state(bytes);
  if (file.version <= kStateVersion) return file;
  throw std::runtime_error(
      fmt::format("{} has format {}, and this ibsmd reads up to {}; run the newer ibsmd, or move "
                  "the file away to start without it",
                  source.name(), file.version, kStateVersion));
}

}  // namespace

void load_state(Storage& storage, const vendor::Clock& clock, Archive& archive, Log& log) {
  const std::optional<ByteString> bytes = storage.state().load();
  if (!bytes) {
    import_file(storage, "guid2lid", parse_guid2lid, encode_lids, ChunkKind::kLids, archive, log);
    import_file(storage, "guid2mkey", parse_guid2mkey, encode_keys, ChunkKind::kMKeys, archive, log);
    return;
  }
  try {
    const StateFile file = unseal(*bytes, storage.state());
    const auto age = std::clamp<Duration>(clock.wall_time() - file.saved_at, {}, std::chrono::years(20));
    archive.apply(file.archive, Archive::Scope::kDisk, true, age);
    // Format 1 tells only that there were partitions, and not which.
    const ByteView in_force = archive.get({ChunkKind::kSettingsInForce});
    if (file.version == 1 && !in_force.empty() && in_force.front() != 0)
      archive.put({ChunkKind::kFoundPKeys}, encode_found_pkeys({.is_partitioned = true}));
  } catch (const Undecodable& error) {
    log.error(
        "{} is damaged ({}) and is kept as {}; the ports keep their LIDs and P_Keys, but unless "
        "another SM has a copy, tenants, drains, earlier M_Keys and what hosts registered are forgotten",
        storage.state().name(), error.what(), storage.state().set_aside());
  }
}

void load_records(StoredFile& records, Archive& archive, Log& log) {
  const std::optional<ByteString> bytes = records.load();
  try {
    if (bytes) archive.apply(unseal(*bytes, records).archive, Archive::Scope::kRecords, true);
  } catch (const Undecodable& error) {
    log.error(
        "{} is damaged ({}) and is kept as {}; unless another SM has a copy, past events and what was "
        "missing "
        "from the fabric are forgotten",
        records.name(), error.what(), records.set_aside());
  }
}

}  // namespace ibsmd::daemon
