#include "daemon/ha/replica.hpp"

#include <array>
#include <utility>

#include "daemon/ha/entries.hpp"
#include "daemon/ha/merge.hpp"

namespace ibsmd::daemon {
namespace {

// M_Keys are not among them: each SM keeps all that it has heard of.
constexpr std::array kReplicated{
    ChunkKind::kLids,          ChunkKind::kGroup,      ChunkKind::kServices,
    ChunkKind::kSubscriptions, ChunkKind::kAliases,    ChunkKind::kDrains,
    ChunkKind::kSettings,      ChunkKind::kFoundPKeys, ChunkKind::kRunningSettings,
    ChunkKind::kHoldDowns,     ChunkKind::kRouteMarks, ChunkKind::kTenants};

Stamp last_change_in(const History& history, ChunkKind kind) {
  const auto found = history.last_change.find(kind);
  return found == history.last_change.end() ? Stamp() : found->second;
}

}  // namespace

void Replica::mark_loaded() {
  history_ = history_of(archive_);
  note_as_recorded();
}

void Replica::note_as_recorded() {
  archive_.put({ChunkKind::kHistory}, history_.encode());
  for (const ChunkKind kind : kReplicated) {
    Recorded& recorded = recorded_[kind];
    if (std::exchange(recorded.generation, archive_.generation(kind)) == archive_.generation(kind)) continue;
    if (has_entries(kind)) recorded.entries.assign(archive_.get({kind}).begin(), archive_.get({kind}).end());
  }
}

void Replica::record() {
  const auto has_changed = [this](ChunkKind kind) {
    return recorded_[kind].generation != archive_.generation(kind);
  };
  if (std::ranges::none_of(kReplicated, has_changed)) return;
  if (history_.empty()) stamp_unstamped_kinds();
  const Stamp stamp = history_.advance(run_, clock_.wall_time());
  for (const ChunkKind kind : kReplicated) {
    if (!has_changed(kind)) continue;
    history_.last_change[kind] = stamp;
    if (has_entries(kind)) stamp_entries(kind, stamp);
  }
  note_as_recorded();
  renew_edition();
}

// State of format 1, or imported from OpenSM, becomes this run's own once it matters whose it is.
void Replica::stamp_unstamped_kinds() {
  for (const ChunkKind kind : kReplicated) {
    if (!archive_.ids(kind).empty()) recorded_[kind] = {};
  }
}

void Replica::stamp_entries(ChunkKind kind, Stamp stamp) {
  const ByteView stamps = archive_.get(stamps_id(kind));
  const Entries before = split_entries(kind, recorded_[kind].entries, stamps);
  Entries now = split_entries(kind, archive_.get({kind}), {});
  for (auto& [identity, entry] : now) {
    const auto old = before.find(identity);
    entry.stamp = old != before.end() && old->second.bytes == entry.bytes ? old->second.stamp : stamp;
  }
  put_stamps(archive_, kind, now);
}

void Replica::set_hosts(std::size_t hosts) {
  history_.hosts = static_cast<std::uint32_t>(hosts);
  archive_.put({ChunkKind::kHistory}, history_.encode());
}

bool Replica::follow(const Archive& master) {
  record();
  const History theirs = history_of(master);
  if (!theirs.covers(history_)) return false;
  archive_.take_time_of(master);
  for (const ChunkKind kind : kReplicated) archive_.copy(kind, master);
  archive_.copy(ChunkKind::kStamps, master);
  history_ = theirs;
  note_as_recorded();
  return true;
}

Replica::Kinds Replica::merge(const Archive& other) {
  if (history_.empty()) stamp_unstamped_kinds();
  record();
  const History theirs = history_of(other);
  if (history_.covers(theirs)) return {};

  Kinds changed;
  Kinds mixed;
  History joined = history_;
  for (const ChunkKind kind : kReplicated) {
    const Stamp their_change = last_change_in(theirs, kind);
    if (history_.covers(their_change)) continue;
    const Archive::Generation before = archive_.generation(kind);
    if (theirs.covers(last_change_in(history_, kind))) {
      take_changes(kind, archive_, other);
      joined.last_change[kind] = their_change;
    } else {
      merge_changes(kind, archive_, other);
      mixed.insert(kind);
    }
    if (archive_.generation(kind) != before) changed.insert(kind);
  }
  joined.join(theirs);
  joined.hosts = std::max(history_.hosts, theirs.hosts);
  for (const ChunkKind kind : mixed) joined.last_change[kind] = joined.advance(run_, clock_.wall_time());
  history_ = std::move(joined);
  note_as_recorded();
  renew_edition();
  return changed;
}

}  // namespace ibsmd::daemon
