#include "daemon/ha/state/state_loader.hpp"

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/opensm_cache.hpp"
#include "daemon/ha/state/state_file.hpp"

namespace ibsmd::daemon {
namespace {

// Empty if there is no such file.
template <class Contents>
Contents import_file(Storage& storage, std::string_view name, Imported<Contents> (*parse)(std::string_view),
                     Log& log) {
  std::optional<std::string> text;
  try {
    text = storage.read_opensm_file(name);
  } catch (const std::runtime_error& error) {
    log.warn("OpenSM's {} is not imported: {}", name, error.what());
  }
  if (!text) return {};
  Imported<Contents> imported = parse(*text);
  log.info("imported {} entries from OpenSM's {}", imported.contents.size(), name);
  if (!imported.bad_lines.empty()) {
    log.warn("left out {} lines of OpenSM's {} that are malformed or clash, first line {}",
             imported.bad_lines.size(), name, imported.bad_lines.front());
  }
  return std::move(imported.contents);
}

void import_opensm_cache(Storage& storage, Archive& archive, Log& log) {
  archive.put({ChunkKind::kLids}, encode_lids(import_file(storage, "guid2lid", parse_guid2lid, log)));
  const PortKeys port_keys = import_file(storage, "guid2mkey", parse_guid2mkey, log);
  sm::KnownMKeys keys = sort_imported_keys(port_keys, {});
  // A port that answers no read without its key can be told only by where it is cabled.
  if (!keys.imported.empty())
    keys = sort_imported_keys(port_keys, import_file(storage, "neighbors", parse_neighbors, log));
  archive.put({ChunkKind::kMKeys}, encode_keys(keys.shared));
  archive.put({ChunkKind::kImportedMKeys}, encode_port_keys(keys.imported));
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
  if (!bytes) return import_opensm_cache(storage, archive, log);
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
        "missing from the fabric are forgotten",
        records.name(), error.what(), records.set_aside());
  }
}

}  // namespace ibsmd::daemon
