#include "daemon/ha/entries.hpp"

#include "vendor/wire/sa_records.hpp"

namespace ibsmd::daemon {
namespace {

struct EntryShape {
  std::size_t identity = 0;  // its leading bytes
  std::size_t size = 0;
};

// Of the entry at the start of `rest`. docs/dev/stored-state.md gives the layouts.
EntryShape shape_of_entry(ChunkKind kind, ByteView rest) {
  ByteReader reader(rest);
  const auto taken = [&] { return rest.size() - reader.rest().size(); };
  switch (kind) {
    case ChunkKind::kServices:
      return {26, wire::ServiceRecord::kSize + 16};
    case ChunkKind::kAliases:
      return {10, 18};
    case ChunkKind::kDrains:
      return {9, 9};
    case ChunkKind::kSubscriptions:
      reader.take(wire::InformInfo::kSize + 12);
      if (reader.get<bool>()) reader.take(22);
      return {taken(), taken()};
    default:
      reader.take_counted();
      const std::size_t identity = taken();
      reader.take_counted();
      return {identity, taken()};
  }
}

}  // namespace

ChunkId stamps_id(ChunkKind kind) { return {ChunkKind::kStamps, static_cast<std::uint16_t>(kind)}; }

bool has_entries(ChunkKind kind) {
  using enum ChunkKind;
  return kind == kServices || kind == kSubscriptions || kind == kAliases || kind == kDrains ||
         kind == kSettings || kind == kHoldDowns;
}

Entries split_entries(ChunkKind kind, ByteView chunk, ByteView stamps) {
  Entries entries;
  try {
    for (ByteReader reader(chunk); !reader.at_end();) {
      const EntryShape shape = shape_of_entry(kind, reader.rest());
      const ByteView bytes = reader.take(shape.size);
      const ByteView identity = bytes.first(shape.identity);
      entries.insert_or_assign(entries.end(), {identity.begin(), identity.end()},
                               Entry{{bytes.begin(), bytes.end()}});
    }
    ByteReader reader(stamps);
    for (auto entry = entries.begin(); entry != entries.end() && !reader.at_end(); ++entry)
      entry->second.stamp = {reader.get<std::uint64_t>(), reader.get<std::uint64_t>()};
  } catch (const Undecodable&) {  // NOLINT(bugprone-empty-catch): whoever uses the chunk reports that
  }
  return entries;
}

Entries entries_of(const Archive& archive, ChunkKind kind) {
  return split_entries(kind, archive.get({kind}), archive.get(stamps_id(kind)));
}

void put_entries(Archive& archive, ChunkKind kind, const Entries& entries) {
  ByteWriter writer;
  for (const auto& [identity, entry] : entries) writer.put(entry.bytes);
  archive.put({kind}, writer.take());
  put_stamps(archive, kind, entries);
}

void put_stamps(Archive& archive, ChunkKind kind, const Entries& entries) {
  ByteWriter writer;
  for (const auto& [identity, entry] : entries) writer.put(entry.stamp.run, entry.stamp.count);
  archive.put(stamps_id(kind), writer.take());
}

}  // namespace ibsmd::daemon
