#pragma once

#include <set>

#include "daemon/ha/archive.hpp"
#include "vendor/wire/types.hpp"

namespace ibsmd::daemon {

struct Event {
  std::uint64_t id = 0;  // in the order in which this SM has learnt of them
  WallTime time;
  Guid author;  // the port of the SM that saw it
  std::string kind;
  std::string text;
  std::vector<Guid> nodes;  // that it concerns, as far as its text may not say
  // Links and routes change often, and must not push the rarer events out.
  bool is_routine = false;
};

// The newest events of this SM and of the masters that it has followed. Events never change, so two logs
// merge by their union.
class EventLog {
 public:
  // Of the routine ones, and as many of the others.
  static constexpr std::size_t kMostEvents = 5000;

  // Starts with those that `archive` holds.
  explicit EventLog(Archive& archive);

  // Gives it its id.
  void add(Event event);
  // False if nothing was new.
  bool take_in(const Archive& masters);
  // Brings the archive up to date.
  void store();

  // Those with a greater id, the oldest first.
  std::vector<Event> after(std::uint64_t id) const;
  const Event& last() const { return last_; }

 private:
  using Events = std::map<std::pair<WallTime, Guid>, Event>;

  bool keep(Event event);

  Archive& archive_;
  Events routine_;
  Events notable_;
  Event last_;
  std::set<ChunkId> changed_pages_;
  std::map<ChunkId, std::size_t> masters_pages_;  // their hashes, as last taken in
};

}  // namespace ibsmd::daemon
