#include "daemon/state/state_loader.hpp"

#include "daemon/state/opensm_cache.hpp"
#include "daemon/state/state_file.hpp"
#include "sa/mirror/chunks.hpp"

namespace ibsmd::daemon {
namespace {

template <class Parse, class Encode>
void import_file(Storage& storage, std::string_view name, Parse parse, Encode encode, sa::ChunkKind kind,
                 sa::Archive& archive, Log& log) {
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

}  // namespace

void load_state(Storage& storage, const vendor::Clock& clock, sa::Archive& archive, Log& log) {
  const std::optional<sa::ByteString> bytes = storage.load();
  if (!bytes) {
    import_file(storage, "guid2lid", parse_guid2lid, sa::encode_lids, sa::ChunkKind::kLids, archive, log);
    import_file(storage, "guid2mkey", parse_guid2mkey, sa::encode_keys, sa::ChunkKind::kMKeys, archive, log);
    return;
  }
  try {
    const StateFile file = unseal_state(*bytes);
    if (file.version > kStateVersion) {
      throw std::runtime_error(
          fmt::format("{} has format {}, and this ibsmd reads up to {}; run the newer ibsmd, or move "
                      "the file away to start without it",
                      storage.name(), file.version, kStateVersion));
    }
    const auto age = std::clamp<Duration>(clock.wall_time() - file.saved_at, {}, std::chrono::years(20));
    archive.apply(file.archive, sa::Archive::Scope::kDisk, true, age);
  } catch (const sa::Undecodable& error) {
    log.error(
        "{} is damaged ({}) and is kept as {}; the LIDs that the ports hold are used, but drains, "
        "earlier M_Keys and what hosts registered are forgotten",
        storage.name(), error.what(), storage.set_aside());
  }
}

}  // namespace ibsmd::daemon
