#pragma once

#include <set>

#include "sm/program/programmer.hpp"
#include "sm/program/tree_planner.hpp"
#include "sm/program/tree_turns.hpp"

namespace ibsmd::sm {

// Keeps the switches' multicast tables in step with the groups.
//
// Ports are first taken out of every table, and only then put in. So what is in the switches is always
// a part of the old tree or a part of the new one, and never loops.
class MftProgrammer final : public Audited {
 public:
  MftProgrammer(Context& context, const multicast::Groups& groups)
      : context_(context),
        subnet_(context.subnet),
        groups_(groups),
        planner_(context, groups, std::bind_front(&MftProgrammer::want, this)) {}

  void group_changed(Lid mlid) { planner_.group_changed(mlid); }
  void routes_changed(std::shared_ptr<const routing::Routes> routes);
  bool has_work() const { return planner_.has_work(); }

  MftEntries held_entries(Guid switch_guid) const;
  // Before unicast routes move: what the tables hold, which is read if it is not known.
  vendor::Task<std::vector<MftEntries>> entries_of(const std::vector<NodeIndex>& switches);
  // Then takes out the branches that stand in their way.
  vendor::Task<> cut(const std::vector<NodeIndex>& switches, const std::vector<MftEntries>& kept);

  // Handles every change so far as one batch.
  vendor::Task<> program();

  std::vector<ExpectedTable> expected_at(NodeIndex node) const override;

  using Modifier = std::uint32_t;  // names a block of a table

 private:
  struct SwitchTable {
    std::map<Modifier, wire::MftBlock> wanted;        // what is missing is wanted empty
    std::map<Modifier, wire::MftBlock> acknowledged;  // what is missing has never been used
    std::set<Modifier> dirty;
    std::size_t known_blocks = 0;    // `acknowledged` is true for this many; the rest may hold anything
    bool is_presumed_blank = false;  // and has not been read
  };

  void want(Guid switch_guid, Lid mlid, const routing::PortSet& ports);
  vendor::Task<> keep_only(NodeIndex node, MftEntries entries);

  vendor::Task<> take_out(NodeIndex node);
  void freeze_groups_of(NodeIndex node);
  vendor::Task<> put_in(NodeIndex node);
  vendor::Task<> read_table(NodeIndex node);
  vendor::Task<> read_block(NodeIndex node, Modifier modifier);
  vendor::Task<> write_blocks(NodeIndex node, bool removals_only);
  vendor::Task<> write_block(NodeIndex node, Modifier modifier, bool removals_only);
  vendor::Task<> clear_block(NodeIndex node, Modifier modifier);
  vendor::Task<> send_block(NodeIndex node, Modifier modifier, wire::MftBlock block);
  vendor::Task<> raise_tops(std::vector<NodeIndex> switches);
  vendor::Task<> raise_top(NodeIndex node);
  vendor::Task<> write_top(NodeIndex node);

  SwitchTable& table_of(NodeIndex node) { return tables_[subnet_[node].guid()]; }
  std::vector<Modifier> modifiers_in_force(NodeIndex node) const;
  std::size_t blocks_below_top(NodeIndex node) const;
  Lid wanted_top(NodeIndex node) const;
  bool has_top(NodeIndex node) const;
  bool has_failed(NodeIndex node) const;
  void fail(NodeIndex node, const vendor::SmpVerdict& verdict);

  Context& context_;
  Subnet& subnet_;
  const multicast::Groups& groups_;
  TreePlanner planner_;
  std::map<Guid, SwitchTable> tables_;
  DoneThisIncarnation<NodeIndex> read_{subnet_};
  Lid highest_mlid_;      // of this batch; the groups go on changing meanwhile
  std::set<Lid> frozen_;  // they get no new branch, while a switch fails to give up an old one
};

}  // namespace ibsmd::sm
