#include "sm/program/tree_planner.hpp"

#include "sm/routing/repair/repair_state.hpp"
#include "vendor/job.hpp"

namespace ibsmd::sm {

using multicast::Keep;
using vendor::Task;

void TreePlanner::routes_changed(std::shared_ptr<const routing::Routes> routes) {
  routes_ = std::move(routes);
  turns_ = {};
  for (const auto& [mlid, group] : groups_) changed_groups_.insert(mlid);
  // A switch that has left is given its entries again when it returns.
  for (auto& [mlid, forwarding] : trees_)
    std::erase_if(forwarding, [this](const auto& entry) { return !context_.subnet.find_node(entry.first); });
}

Task<> TreePlanner::plan() {
  const bool is_sound = co_await replan_changed_groups(Keep::kAll);
  found_.clear();
  if (is_sound) co_return;
  routes_changed(routes_);
  if (const bool is_sound_now = co_await replan_changed_groups(Keep::kWithinOrder); !is_sound_now)
    context_.problems.note("the multicast trees can deadlock beside the routes; run `ibsmctl reroute`");
}

Task<bool> TreePlanner::replan_changed_groups(Keep keep) {
  const std::set<Lid> batch = std::exchange(changed_groups_, {});
  std::size_t work = 0;
  for (const Lid mlid : batch) {
    constexpr std::size_t kWorkPerSlice = 10'000;
    work += replan(mlid, keep);
    if (work < kWorkPerSlice) continue;
    work = 0;
    co_await vendor::Delay(context_.reactor);
  }
  if (!std::exchange(has_new_turns_, false)) co_return true;

  bool is_sound = false;
  const auto judge = [&](const std::stop_token&) {
    is_sound = judge_turns(*routes_->graph, turns_).is_sound();
  };
  vendor::Job job(context_.reactor, judge);
  co_await job.finished();
  co_return is_sound;
}

std::size_t TreePlanner::replan(Lid mlid, Keep keep) {
  const std::vector<multicast::Attachment> members = attachments(mlid);
  multicast::Forwarding& before = trees_[mlid];
  const auto found = found_.find(mlid);
  multicast::Forwarding after =
      grow_tree(*routes_, mlid, members, found != found_.end() ? found->second : before, keep);
  for (const auto& [guid, ports] : before) {
    if (!after.contains(guid)) on_change_(guid, mlid, {});
  }
  for (const auto& [guid, ports] : after) {
    if (const auto old = before.find(guid); old == before.end() || old->second != ports)
      on_change_(guid, mlid, ports);
    if (turns_.empty() && after.size() > 1 && routes_->repair_state->turns)
      turns_ = *routes_->repair_state->turns;
    if (!turns_.empty())
      has_new_turns_ |=
          add_multicast_turns(*routes_->graph, find_switch(*routes_->graph, guid), ports, turns_);
  }
  // A search for a new branch may meet every switch.
  const std::size_t work = members.size() + (after.size() > 1 ? routes_->tables.size() : 100);
  before = std::move(after);
  if (before.empty()) trees_.erase(mlid);
  return work;
}

std::vector<multicast::Attachment> TreePlanner::attachments(Lid mlid) const {
  const Subnet& subnet = context_.subnet;
  std::vector<multicast::Attachment> result;
  const multicast::Group* const group = groups_.find(mlid);
  if (group == nullptr) return result;
  for (const auto& [guid, member] : group->members) {
    const auto port = subnet.find_carrier(member.port);
    if (!port) continue;
    const PortIndex facing = subnet[*port].linked() ? subnet[*port].peer : *port;
    const routing::SwitchIndex at = find_switch(*routes_->graph, subnet.node_of(facing).guid());
    if (at != routing::kNoSwitch) result.push_back({at, subnet[facing].number, member.receives()});
  }
  return result;
}

}  // namespace ibsmd::sm
