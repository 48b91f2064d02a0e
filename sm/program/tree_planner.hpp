#pragma once

#include <set>

#include "sm/context.hpp"
#include "sm/multicast/groups.hpp"
#include "sm/multicast/trees.hpp"

namespace ibsmd::sm {

// Keeps a tree for each group, and has the verifier judge them together with the unicast routes.
class TreePlanner {
 public:
  using Trees = std::map<Lid, multicast::Forwarding>;
  // Told of each switch whose ports for a group have changed.
  using OnChange = std::function<void(Guid switch_guid, Lid mlid, const routing::PortSet& ports)>;

  TreePlanner(Context& context, const multicast::Groups& groups, OnChange on_change)
      : context_(context), groups_(groups), on_change_(std::move(on_change)) {}

  void group_changed(Lid mlid) { changed_groups_.insert(mlid); }
  void routes_changed(std::shared_ptr<const routing::Routes> routes);
  // The first tree of each group keeps what it can of these, which the switches hold.
  void start_from(Trees found) { found_ = std::move(found); }
  bool has_routes() const { return routes_ != nullptr; }
  bool has_work() const { return !changed_groups_.empty(); }

  // Handles every change so far as one batch.
  vendor::Task<> plan();
  const Trees& trees() const { return trees_; }

 private:
  // False if the trees now close a credit loop.
  vendor::Task<bool> replan_changed_groups(multicast::Keep keep);
  // Returns a measure of the work that it took.
  std::size_t replan(Lid mlid, multicast::Keep keep);
  std::vector<multicast::Attachment> attachments(Lid mlid) const;

  Context& context_;
  const multicast::Groups& groups_;
  OnChange on_change_;
  std::shared_ptr<const routing::Routes> routes_;
  std::set<Lid> changed_groups_;
  Trees trees_;
  Trees found_;
  // The routes' turns and those of every tree since, so that most joins need no new proof. Empty
  // until a tree has a branch.
  routing::Turns turns_;
  bool has_new_turns_ = false;
};

}  // namespace ibsmd::sm
