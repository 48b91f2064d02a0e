#pragma once

#include <set>

#include "daemon/ha/history.hpp"

namespace ibsmd::daemon {

// This daemon's archive, as one of several copies of the subnet's state. It stamps the changes that are made
// here, and takes in those made elsewhere.
class Replica {
 public:
  using Kinds = std::set<ChunkKind>;

  // `run` differs in every run of every daemon.
  Replica(Archive& archive, const vendor::Clock& clock, std::uint64_t run)
      : archive_(archive), clock_(clock), run_(run) {}

  // What is in the archive now has been loaded, and is no change.
  void mark_loaded();
  // Stamps all that has changed in the archive since the last call.
  void record();
  void set_hosts(std::size_t hosts);

  const History& history() const { return history_; }
  // Changes with all that does not come from a master that is being followed.
  std::uint32_t edition() const { return edition_; }
  void renew_edition() { ++edition_; }

  // For a standby: becomes a copy of the master's archive. False, changing nothing, while that lacks
  // something of ours.
  bool follow(const Archive& master);
  // Keeps the changes of both. Returns the kinds that have changed here.
  Kinds merge(const Archive& other);

 private:
  void stamp_entries(ChunkKind kind, Stamp stamp);
  void stamp_unstamped_kinds();
  void note_as_recorded();

  struct Recorded {
    Archive::Generation generation = 0;
    ByteString entries;
  };

  Archive& archive_;
  const vendor::Clock& clock_;
  std::uint64_t run_;
  std::uint32_t edition_ = static_cast<std::uint32_t>(run_ ^ run_ >> 32);
  History history_;
  std::map<ChunkKind, Recorded> recorded_;
};

}  // namespace ibsmd::daemon
