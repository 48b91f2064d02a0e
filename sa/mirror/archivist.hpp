#pragma once

#include "sa/administrator.hpp"
#include "sa/mirror/archive.hpp"
#include "sm/memory.hpp"

namespace ibsmd::sa {

// Moves state between an archive and the managers. While this SM is master, the managers hold the truth
// and the archive follows them; at all other times the archive does.
class Archivist {
 public:
  Archivist(Archive& archive, sm::Memory& memory, Administrator& administrator, Log& log)
      : archive_(archive), memory_(memory), administrator_(administrator), log_(log) {}

  // What the first sweep needs.
  void begin_term();
  // The rest, before the SA first answers. A host whose link is not Active has restarted, and what it
  // had registered is dropped.
  void restore_registrations(const sm::View& view);
  void end_term();

  void note_lids_changed() { lids_changed_ = true; }
  // Brings the archive up to date. It encodes only what has changed.
  void capture();
  // Makes the M_Keys in memory and in the archive the union of both, with `newest` first.
  void merge_keys(Key newest);

 private:
  enum class Stage : std::uint8_t { kIdle, kSweeping, kServing };

  template <class Restore>
  void restore(std::string_view what, Restore restore_it);
  void restore_groups(const sm::View& view);
  void capture_registrations();

  Archive& archive_;
  sm::Memory& memory_;
  Administrator& administrator_;
  Log& log_;
  Stage stage_ = Stage::kIdle;
  bool lids_changed_ = false;
  std::map<ChunkKind, std::uint64_t> captured_revisions_;
};

}  // namespace ibsmd::sa
