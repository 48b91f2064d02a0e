// Some chunks are lists of entries that change one by one. Each has a stamp, so that a merge can tell one
// that the other side has removed from one that it has never seen.
#pragma once

#include "daemon/ha/history.hpp"

namespace ibsmd::daemon {

struct Entry {
  ByteString bytes;
  Stamp stamp;
};

// As a vector's own, in which GCC 12 wrongly sees an overread when it optimises.
struct ByteOrder {
  bool operator()(ByteView one, ByteView other) const {
    return std::ranges::lexicographical_compare(one, other);
  }
};

using Entries = std::map<ByteString, Entry, ByteOrder>;  // by the bytes that identify each

ChunkId stamps_id(ChunkKind kind);
bool has_entries(ChunkKind kind);
// What cannot be decoded is left out.
Entries split_entries(ChunkKind kind, ByteView chunk, ByteView stamps);
Entries entries_of(const Archive& archive, ChunkKind kind);
void put_entries(Archive& archive, ChunkKind kind, const Entries& entries);
void put_stamps(Archive& archive, ChunkKind kind, const Entries& entries);

}  // namespace ibsmd::daemon
