#pragma once

#include <map>

#include "daemon/ha/archive.hpp"

namespace ibsmd::daemon {

// Names one change: the run of the daemon that made it, and which of that run's changes it was.
struct Stamp {
  std::uint64_t run = 0;
  std::uint64_t count = 0;

  friend bool operator==(const Stamp&, const Stamp&) = default;
};

// The changes that an archive holds, as a version vector. Unlike a clock, it tells an archive that is merely
// older from one that has changes of its own.
class History {
 public:
  // Empty for one that no ibsmd of this format has changed. Throws Undecodable.
  static History decode(ByteView bytes);
  ByteString encode() const;

  bool empty() const { return runs_.empty(); }
  bool covers(Stamp stamp) const;
  bool covers(const History& other) const;
  // Of two with changes of their own, the one that wins where they conflict.
  bool outweighs(const History& other) const;

  Stamp advance(std::uint64_t run, WallTime now);
  void join(const History& other);

  std::map<ChunkKind, Stamp> last_change;
  std::uint32_t hosts = 0;  // that its master last served

 private:
  struct Run {
    std::uint64_t count = 0;
    WallTime last_change;
  };

  WallTime newest_time() const;
  void forget_oldest_runs();

  std::map<std::uint64_t, Run> runs_;
};

History history_of(const Archive& archive);

}  // namespace ibsmd::daemon
