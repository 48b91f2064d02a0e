#include "daemon/state/state_writer.hpp"

#include "daemon/state/opensm_cache.hpp"
#include "daemon/state/state_file.hpp"
#include "sa/mirror/chunks.hpp"
#include "vendor/job.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto kWriteInterval = 1s;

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
    log.error("{} is damaged ({}) and is kept as {}; the LIDs that the ports hold are used", storage.name(),
              error.what(), storage.set_aside());
  }
}

StateWriter::StateWriter(vendor::Reactor& reactor, Storage& storage, sa::Archive& archive,
                         sa::Archivist& archivist, Log& log)
    : reactor_(reactor),
      storage_(storage),
      archive_(archive),
      archivist_(archivist),
      log_(log),
      written_(archive.generation()),
      attempted_(written_),
      hurry_(reactor),
      writing_(keep_writing()) {}

vendor::Task<> StateWriter::flush() {
  archivist_.capture();
  const sa::Archive::Generation wanted = archive_.generation();
  attempted_ = std::min(attempted_, written_);
  hurry_.raise();
  while (attempted_ < wanted) co_await vendor::Delay(reactor_, 1ms);
}

vendor::Task<> StateWriter::keep_writing() {
  while (true) {
    co_await hurry_.wait(reactor_.now() + kWriteInterval);
    archivist_.capture();
    if (archive_.generation() != written_) co_await write();
  }
}

vendor::Task<> StateWriter::write() {
  const sa::Archive::Generation generation = archive_.generation();
  const sa::ByteString encoded = archive_.encode(sa::Archive::Scope::kDisk);
  const StateFile file{.saved_at = reactor_.clock().wall_time(), .archive = encoded};
  std::string error;
  const auto save = [&](const std::stop_token&) {
    try {
      storage_.save(seal_state(file));
    } catch (const std::runtime_error& failure) {
      error = failure.what();
    }
  };
  vendor::Job job(reactor_, save);
  co_await job.finished();

  attempted_ = generation;
  if (error.empty()) written_ = generation;
  if (!error.empty() && error != error_)
    log_.error("{}; the subnet is still managed, but a restart would forget recent changes", error);
  if (error.empty() && !error_.empty()) log_.info("{} can be written again", storage_.name());
  error_ = error;
}

}  // namespace ibsmd::daemon
