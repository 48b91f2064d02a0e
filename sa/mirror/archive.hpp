#pragma once

#include <map>

#include "sa/mirror/bytes.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::sa {

// docs/stored-state.md gives the contents of each.
enum class ChunkKind : std::uint8_t {
  kLids = 1,
  kGroup = 2,
  kServices = 3,
  kSubscriptions = 4,
  kAliases = 5,
  kMKeys = 6,
  kDrains = 7,
  // From here on, they concern this daemon alone and are not mirrored.
  kSettingsInForce = 128,
};

struct ChunkId {
  ChunkKind kind{};
  std::uint16_t number = 0;  // a group's MLID

  friend auto operator<=>(const ChunkId&, const ChunkId&) = default;
};

// All that a master must not forget, encoded in chunks that change independently. The file on disk and a
// standby's mirror are both copies of it; a standby decodes nothing until it takes over.
class Archive {
 public:
  // Counts changes. A copy that has seen one generation needs only the chunks of later ones.
  using Generation = std::uint64_t;
  // Leases end at these times, which mean the same in every copy.
  using Time = std::chrono::milliseconds;
  enum class Scope : std::uint8_t { kMirror, kDisk };

  explicit Archive(const vendor::Clock& clock) : clock_(clock), time_zero_(clock.now()) {}

  Generation generation() const { return generation_; }
  Time time_of(TimePoint point) const { return std::chrono::ceil<Time>(point - time_zero_); }
  TimePoint point_of(Time time) const { return time_zero_ + time; }

  // An empty chunk is the same as none.
  ByteView get(ChunkId id) const;
  std::vector<ChunkId> ids(ChunkKind kind) const;
  void put(ChunkId id, ByteString bytes);

  // The chunks that have changed after `seen`; with zero, all.
  ByteString encode(Scope scope, Generation seen = 0) const;
  // Takes what encode() gave, `age` ago. If `is_complete`, chunks that it lacks are removed.
  // Throws Undecodable, having changed nothing.
  void apply(ByteView encoded, Scope scope, bool is_complete, Duration age = {});

 private:
  struct Chunk {
    ByteString bytes;
    Generation changed = 0;
  };

  const vendor::Clock& clock_;
  TimePoint time_zero_;
  std::map<ChunkId, Chunk> chunks_;
  Generation generation_ = 1;
};

}  // namespace ibsmd::sa
