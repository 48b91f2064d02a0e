#pragma once

#include <functional>
#include <map>
#include <optional>

#include "daemon/ha/bytes.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::daemon {

// docs/dev/stored-state.md gives the contents of each.
enum class ChunkKind : std::uint8_t {
  kLids = 1,
  kGroup = 2,
  kServices = 3,
  kSubscriptions = 4,
  kAliases = 5,
  kMKeys = 6,
  kDrains = 7,
  kSettings = 8,
  kFoundPKeys = 9,
  kRunningSettings = 10,
  kHoldDowns = 11,
  kHistory = 12,
  kStamps = 13,  // numbered by the kind whose entries they stamp
  kRouteMarks = 14,
  kTenants = 15,
  kMKeySeeds = 16,
  kImportedMKeys = 17,
  // Sent to the other SMs, which show it but do not keep it.
  kFileDifferences = 64,
  // The records. A standby takes them from the mirror, but they have no history, and a file of their own.
  kBaseline = 65,
  kEvents = 66,
  // From here on, they concern this daemon alone and are not mirrored.
  kSettingsInForce = 128,
  kFileAsLastRead = 129,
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
  enum class Scope : std::uint8_t { kMirror, kExchange, kDisk, kRecords };

  explicit Archive(const vendor::Clock& clock) : clock_(&clock), time_zero_(clock.now()) {}

  Generation generation() const { return generation_; }
  // That in which a chunk of this kind last changed, or zero.
  Generation generation(ChunkKind kind) const;
  Generation generation(Scope scope) const;
  // Leases must be copied with it.
  void take_time_of(const Archive& other) { time_zero_ = other.time_zero_; }
  Time time_of(TimePoint point) const { return std::chrono::ceil<Time>(point - time_zero_); }
  TimePoint point_of(Time time) const { return time_zero_ + time; }

  // An empty chunk is the same as none.
  ByteView get(ChunkId id) const;
  std::vector<ChunkId> ids(ChunkKind kind) const;
  void put(ChunkId id, ByteString bytes);

  // Makes all chunks of a kind those of `other`.
  void copy(ChunkKind kind, const Archive& other);

  // Gives what is to be sent in place of a chunk, or nothing to send it as it is.
  using Censor = std::function<std::optional<ByteString>(ChunkId, ByteView)>;
  // The chunks that have changed after `seen`; with zero, all.
  ByteString encode(Scope scope, Generation seen = 0, const Censor& censor = {}) const;
  // Takes what encode() gave, `age` ago. If `is_complete`, chunks that it lacks are removed.
  // Throws Undecodable, having changed nothing.
  void apply(ByteView encoded, Scope scope, bool is_complete, Duration age = {});

 private:
  struct Chunk {
    ByteString bytes;
    Generation changed = 0;
  };

  const vendor::Clock* clock_;
  TimePoint time_zero_;
  std::map<ChunkId, Chunk> chunks_;
  Generation generation_ = 1;
  std::map<ChunkKind, Generation> generation_by_kind_;
};

}  // namespace ibsmd::daemon
