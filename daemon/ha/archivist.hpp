#pragma once

#include "daemon/ha/replica.hpp"
#include "sa/administrator.hpp"
#include "sm/health/link_health.hpp"
#include "sm/persistent_state.hpp"

namespace ibsmd::daemon {

// Moves state between an archive and the managers. While this SM is master, the managers hold the truth
// and the archive follows them; at all other times the archive does.
class Archivist {
 public:
  Archivist(Archive& archive, Replica& replica, sm::PersistentState& persistent,
            sa::Administrator& administrator, sm::LinkHealth& health, Log& log)
      : archive_(archive),
        replica_(replica),
        persistent_(persistent),
        administrator_(administrator),
        health_(health),
        log_(log) {}

  // What the first sweep needs.
  void begin_term();
  // The rest, before the SA first answers. A host whose link is not Active has restarted, and what it
  // had registered is dropped. False if that had been done already.
  bool restore_registrations(const sm::View& view);
  void end_term();
  // A merge has changed these kinds under a master. True if its SA must wait for the next view.
  bool restore_again(const Replica::Kinds& kinds);

  void note_lids_changed() { lids_changed_ = true; }
  // Brings the archive up to date. It encodes only what has changed.
  void capture();
  // Makes the M_Keys in memory and in the archive the union of both, with that of `newest` first.
  void merge_keys(const config::Keys& newest, const Archive* other = nullptr);

 private:
  enum class Stage : std::uint8_t { kIdle, kSweeping, kServing };

  template <class Restore>
  void restore(std::string_view what, Restore restore_it);
  void merge_key_list(ChunkKind kind, Key newest, const Archive* other, std::vector<Key>& keys);
  void restore_places();
  void restore_groups(const sm::View& view);
  void capture_registrations();

  Archive& archive_;
  Replica& replica_;
  sm::PersistentState& persistent_;
  sa::Administrator& administrator_;
  sm::LinkHealth& health_;
  Log& log_;
  WallTime wall_zero_;  // fixed for a term, so that a hold-down keeps its bytes
  Stage stage_ = Stage::kIdle;
  bool lids_changed_ = false;
  std::uint64_t found_pkeys_revision_ = 0;
  std::map<ChunkKind, std::uint64_t> captured_revisions_;
};

}  // namespace ibsmd::daemon
