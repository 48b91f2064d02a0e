#pragma once

#include "sa/context.hpp"

namespace ibsmd::sa {

class Reporter;

// Makes the SA's changes to the multicast groups, and reports each creation and deletion.
class GroupKeeper {
 public:
  GroupKeeper(Context& context, Reporter& reporter) : context_(context), reporter_(reporter) {}

  // Keeps the partitions' groups as configured, and takes out the members that have dropped out or lost their
  // P_Key since the view `before`, which may be null.
  void follow(const sm::View* before);

  // Gives the group an MLID, and an MGID if it has none. Null if no MLID is free.
  const sm::multicast::Group* create(wire::McMemberRecord parameters, bool permanent = false);
  // Three quarters of the MLIDs are in use.
  bool is_crowded() const { return context_.groups.size() >= mlid_capacity_ - mlid_capacity_ / 4; }
  // As Groups::set_member.
  void set_member(Lid mlid, Guid guid, const sm::multicast::Member& member);

 private:
  void follow_partitions();
  void redefine(Lid mlid, wire::McMemberRecord parameters, bool permanent);
  void erase(Lid mlid);
  void expel_former_members(const sm::View* before);
  Gid unused_mgid(std::uint8_t scope, Lid mlid) const;

  Context& context_;
  Reporter& reporter_;
  std::size_t mlid_capacity_ = 0;
};

}  // namespace ibsmd::sa
