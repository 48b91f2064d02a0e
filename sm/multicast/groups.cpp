#include "sm/multicast/groups.hpp"

namespace ibsmd::sm::multicast {
namespace {

bool lives_on(const Group& group) {
  const auto keeps_alive = [](const auto& entry) { return entry.second.keeps_group_alive(); };
  return group.permanent || std::ranges::any_of(group.members, keeps_alive);
}

}  // namespace

const Group* Groups::find(Lid mlid) const {
  const auto found = groups_.find(mlid);
  return found == groups_.end() ? nullptr : &found->second;
}

const Group* Groups::find(Gid mgid) const {
  const auto found = mlid_by_mgid_.find(mgid);
  return found == mlid_by_mgid_.end() ? nullptr : find(found->second);
}

const Group* Groups::first_from(Lid mlid) const {
  const auto found = groups_.lower_bound(mlid);
  return found == groups_.end() ? nullptr : &found->second;
}

std::optional<Lid> Groups::free_mlid(std::size_t capacity) const {
  const Lid mlid = freed_.empty() ? first_fresh_ : *freed_.begin();
  const bool fits = is_multicast(mlid) && mlid.value < kFirstMulticastLid.value + capacity;
  return fits ? std::optional(mlid) : std::nullopt;
}

std::span<const Membership> Groups::memberships(Guid port) const {
  const auto found = memberships_.find(port);
  return found == memberships_.end() ? std::span<const Membership>() : found->second;
}

std::vector<Guid> Groups::member_ports() const {
  std::vector<Guid> ports;
  ports.reserve(memberships_.size());
  for (const auto& entry : memberships_) ports.push_back(entry.first);
  return ports;
}

const Group& Groups::create(const wire::McMemberRecord& parameters, bool permanent) {
  const Lid mlid = parameters[wire::McMemberRecord::kMlid];
  for (; first_fresh_ <= mlid; ++first_fresh_.value) freed_.insert(first_fresh_);
  freed_.erase(mlid);
  const Group& group = groups_[mlid] = {parameters, permanent};
  mlid_by_mgid_[group.mgid()] = mlid;
  announce(mlid);
  return group;
}

void Groups::restore(const Group& group) {
  if (!lives_on(group)) return;
  create(group.parameters, group.permanent);
  groups_.at(group.mlid()).members = group.members;
  for (const auto& [guid, member] : group.members) memberships_[member.port].push_back({group.mlid(), guid});
}

void Groups::redefine(const wire::McMemberRecord& parameters, bool permanent) {
  Group& group = groups_.at(parameters[wire::McMemberRecord::kMlid]);
  group.parameters = parameters;
  group.permanent = permanent;
  announce(group.mlid());
}

void Groups::erase(Lid mlid) {
  const Group& group = groups_.at(mlid);
  for (const auto& [guid, member] : group.members) forget(member.port, {mlid, guid});
  mlid_by_mgid_.erase(group.mgid());
  groups_.erase(mlid);
  freed_.insert(mlid);
  announce(mlid);
}

void Groups::set_member(Lid mlid, Guid guid, const Member& member) {
  Group& group = groups_.at(mlid);
  if (const auto old = group.members.find(guid); old != group.members.end()) {
    // Nothing that is forwarded or stored depends on the list.
    old->second.solicited = member.solicited;
    if (old->second == member) return;
    forget(old->second.port, {mlid, guid});
    group.members.erase(old);
  }
  if (member.state != 0) {
    group.members.emplace(guid, member);
    memberships_[member.port].push_back({mlid, guid});
  }
  if (member.keeps_group_alive() || lives_on(group)) {
    announce(mlid);
  } else {
    erase(mlid);
  }
}

void Groups::forget(Guid port, Membership membership) {
  std::vector<Membership>& held = memberships_.at(port);
  std::erase(held, membership);
  if (held.empty()) memberships_.erase(port);
}

void Groups::announce(Lid mlid) {
  changed_.insert(mlid);
  if (on_change_) on_change_(mlid);
}

}  // namespace ibsmd::sm::multicast
