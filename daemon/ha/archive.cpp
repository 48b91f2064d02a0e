#include "daemon/ha/archive.hpp"

namespace ibsmd::daemon {
namespace {

// Far beyond any real age or lease, and far below what would overflow the clock.
constexpr std::uint64_t kLatestArchiveTime = std::uint64_t{1} << 42;

bool is_in_scope(ChunkId id, Archive::Scope scope) {
  using enum Archive::Scope;
  if (id.kind == ChunkKind::kBaseline || id.kind == ChunkKind::kEvents)
    return scope == kMirror || scope == kRecords;
  return scope == kDisk || (scope != kRecords && id.kind < ChunkKind::kSettingsInForce);
}

}  // namespace

ByteView Archive::get(ChunkId id) const {
  const auto found = chunks_.find(id);
  return found == chunks_.end() ? ByteView() : found->second.bytes;
}

std::vector<ChunkId> Archive::ids(ChunkKind kind) const {
  std::vector<ChunkId> found;
  for (auto at = chunks_.lower_bound({kind}); at != chunks_.end() && at->first.kind == kind; ++at) {
    if (!at->second.bytes.empty()) found.push_back(at->first);
  }
  return found;
}

void Archive::put(ChunkId id, ByteString bytes) {
  if (std::ranges::equal(get(id), bytes)) return;
  chunks_[id] = {std::move(bytes), ++generation_};
  generation_by_kind_[id.kind] = generation_;
}

Archive::Generation Archive::generation(ChunkKind kind) const {
  const auto found = generation_by_kind_.find(kind);
  return found == generation_by_kind_.end() ? 0 : found->second;
}

Archive::Generation Archive::generation(Scope scope) const {
  Generation latest = 0;
  for (const auto& [kind, changed] : generation_by_kind_) {
    if (is_in_scope({kind}, scope)) latest = std::max(latest, changed);
  }
  return latest;
}

void Archive::copy(ChunkKind kind, const Archive& other) {
  for (const ChunkId id : ids(kind)) {
    if (other.get(id).empty()) put(id, {});
  }
  for (const ChunkId id : other.ids(kind)) {
    if (const ByteView bytes = other.get(id); !std::ranges::equal(get(id), bytes))
      put(id, {bytes.begin(), bytes.end()});
  }
}

ByteString Archive::encode(Scope scope, Generation seen, const Censor& censor) const {
  ByteWriter writer;
  writer.put(static_cast<std::uint64_t>(time_of(clock_->now()).count()));
  if (seen == generation_) return writer.take();
  for (const auto& [id, chunk] : chunks_) {
    if (!is_in_scope(id, scope) || chunk.changed <= seen || (seen == 0 && chunk.bytes.empty())) continue;
    const std::optional<ByteString> censored = censor ? censor(id, chunk.bytes) : std::nullopt;
    writer.put(id.kind, id.number).put_counted(censored ? *censored : chunk.bytes);
  }
  return writer.take();
}

void Archive::apply(ByteView encoded, Scope scope, bool is_complete, Duration age) {
  ByteReader reader(encoded);
  const auto time = reader.get<std::uint64_t>();
  if (time > kLatestArchiveTime) throw Undecodable("its time is impossible");
  std::map<ChunkId, ByteView> incoming;
  while (!reader.at_end()) {
    const ChunkId id{reader.get<ChunkKind>(), reader.get<std::uint16_t>()};
    incoming[id] = reader.take_counted();
  }

  if (scope != Scope::kRecords) time_zero_ = clock_->now() - age - Time(time);
  for (const auto& [id, chunk] : chunks_) {
    if (is_complete) incoming.try_emplace(id);
  }
  for (const auto& [id, bytes] : incoming) {
    if (is_in_scope(id, scope)) put(id, {bytes.begin(), bytes.end()});
  }
}

}  // namespace ibsmd::daemon
