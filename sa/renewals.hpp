#pragma once

#include <set>

#include "sa/context.hpp"
#include "vendor/task.hpp"

namespace ibsmd::sa {

class GroupKeeper;

// Drops the memberships that hosts do not renew after they have been told to register again.
// Keeping a stale one costs little and dropping a live one cuts a host off, so in doubt they stay.
class Renewals {
 public:
  Renewals(Context& context, GroupKeeper& keeper) : context_(context), keeper_(keeper) {}

  // Of all that exist now. It replaces an earlier wait.
  void expect(Duration within);
  // The next expect() waits only for those that are members now, and have not joined since.
  void note_members();
  void note_join(Lid mlid, Guid guid) { awaited_.erase({mlid, guid}); }
  void stop();

 private:
  vendor::Task<> wait_and_drop(Duration within);
  bool was_told(const sm::multicast::Member& member) const;

  Context& context_;
  GroupKeeper& keeper_;
  std::set<std::pair<Lid, Guid>> awaited_;
  bool has_noted_ = false;
  vendor::Task<> waiting_;
};

}  // namespace ibsmd::sa
