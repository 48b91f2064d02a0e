#pragma once

#include "sa/context.hpp"

namespace ibsmd::sa {

class Reporter;

inline constexpr std::uint8_t kLinkLocalScope = 2;

// The MGID of a partition's IPoIB broadcast group.
Gid broadcast_mgid(PKey pkey, std::uint8_t scope);

// Makes the SA's changes to the multicast groups, and reports each creation and deletion.
class GroupKeeper {
 public:
  GroupKeeper(Context& context, Reporter& reporter) : context_(context), reporter_(reporter) {}

  // Makes the groups that must exist in advance, and takes the ports that have gone out of theirs.
  void follow();

  // Gives the group an MLID, and an MGID if it has none. Null if no MLID is free.
  const sm::multicast::Group* create(wire::McMemberRecord parameters, bool permanent = false);
  // As Groups::set_member.
  void set_member(Lid mlid, Guid guid, const sm::multicast::Member& member);

 private:
  void create_broadcast_group();
  Gid unused_mgid(std::uint8_t scope, Lid mlid) const;

  Context& context_;
  Reporter& reporter_;
  std::size_t mlid_capacity_ = 0;
};

}  // namespace ibsmd::sa
