#pragma once

#include <deque>
#include <string>

#include "sa/context.hpp"
#include "sa/refused_joins.hpp"
#include "sa/renewals.hpp"

namespace ibsmd::sa {

class Reporter;

// Makes the SA's changes to the multicast groups, and reports each creation and deletion.
class GroupKeeper {
 public:
  GroupKeeper(Context& context, Reporter& reporter) : context_(context), reporter_(reporter) {}

  // Keeps the partitions' groups as configured, and takes out the members that have dropped out or lost their
  // P_Key since the view `before`, which may be null.
  void follow(const sm::View* before);
  // Forgets the refused joins and the awaited renewals.
  void stop();

  // Gives the group an MLID, and an MGID if it has none. Null if no MLID is free. For a solicited-node group
  // it may make the shared one instead.
  const sm::multicast::Group* create(wire::McMemberRecord parameters, bool permanent = false);
  // Three quarters of the MLIDs are in use.
  bool is_crowded() const { return context_.groups.size() >= mlid_capacity_ - mlid_capacity_ / 4; }
  bool has_free_mlid() const { return context_.groups.free_mlid(mlid_capacity_).has_value(); }
  // It is configured, but has found no MLID.
  bool is_waiting_for_mlid(Gid mgid) const;
  // As Groups::set_member. An MLID that this frees goes to a configured group, if one is waiting.
  void set_member(Lid mlid, Guid guid, const sm::multicast::Member& member);

  RefusedJoins& refused_joins() { return refused_joins_; }
  Renewals& renewals() { return renewals_; }
  void ask_to_register(const std::vector<Guid>& ports, std::string_view why) const;
  std::vector<Problem> problems() const;
  std::string describe_shortage() const;
  std::string remedy_for_shortage() const;

 private:
  void follow_capacity();
  void follow_consolidation();
  void create_waiting_groups();
  void follow_partitions();
  void redefine(Lid mlid, wire::McMemberRecord parameters, bool permanent);
  void erase(Lid mlid);
  void expel_former_members(const sm::View* before);
  Gid unused_mgid(std::uint8_t scope, Lid mlid) const;

  Context& context_;
  Reporter& reporter_;
  std::size_t mlid_capacity_ = 0;
  std::string smallest_switch_;  // which sets that capacity; empty if none does
  std::deque<wire::McMemberRecord> waiting_for_mlid_;
  bool consolidates_ = false;
  RefusedJoins refused_joins_{context_, *this};
  Renewals renewals_{context_, *this};
};

}  // namespace ibsmd::sa
