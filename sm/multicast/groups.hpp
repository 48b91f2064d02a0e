#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "vendor/wire/sa_records.hpp"

namespace ibsmd::sm::multicast {

// A join to one of the IPv6 solicited-node groups that share an MLID.
struct SolicitedJoin {
  std::uint32_t address = 0;  // the last 24 bits of the MGID
  wire::JoinState state = 0;

  friend bool operator==(const SolicitedJoin&, const SolicitedJoin&) = default;
};

struct Member {
  Guid port;  // the base GUID, even if it joined under an alias
  wire::JoinState state = 0;
  bool proxied = false;                  // another port made the join
  std::vector<SolicitedJoin> solicited;  // in order; it is neither stored nor mirrored

  bool receives() const { return (state & (wire::kFullMember | wire::kNonMember)) != 0; }
  bool keeps_group_alive() const { return (state & (wire::kFullMember | wire::kSendOnlyFullMember)) != 0; }
  friend bool operator==(const Member&, const Member&) = default;
};

struct Group {
  wire::McMemberRecord parameters;  // without a member's fields
  bool permanent = false;           // made in advance; it outlives its members
  // By the GUID that joined. A port appears once more for each of its aliases that did.
  std::map<Guid, Member> members;

  Gid mgid() const { return parameters[wire::McMemberRecord::kMgid]; }
  Lid mlid() const { return parameters[wire::McMemberRecord::kMlid]; }
  PKey pkey() const { return parameters[wire::McMemberRecord::kPKey]; }
};

struct Membership {
  Lid mlid;
  Guid guid;  // the one that joined

  friend bool operator==(const Membership&, const Membership&) = default;
};

// The multicast groups and their members. It keeps the books; who may join is the SA's question.
class Groups {
 public:
  // Iterates as pairs of MLID and Group, in order.
  auto begin() const { return groups_.begin(); }
  auto end() const { return groups_.end(); }
  std::size_t size() const { return groups_.size(); }

  // Null if there is none.
  const Group* find(Lid mlid) const;
  const Group* find(Gid mgid) const;
  const Group* first_from(Lid mlid) const;
  // Zero if there are no groups.
  Lid highest_mlid() const { return groups_.empty() ? Lid() : groups_.rbegin()->first; }
  // The lowest unused one, among the first `capacity`.
  std::optional<Lid> free_mlid(std::size_t capacity) const;

  // Both by base GUID.
  std::span<const Membership> memberships(Guid port) const;
  std::vector<Guid> member_ports() const;

  // Called after each creation, deletion, join and leave. It replaces an earlier listener.
  void on_change(std::function<void(Lid mlid)> listener) { on_change_ = std::move(listener); }

  // Those that have changed since the last call.
  std::set<Lid> take_changed() { return std::exchange(changed_, {}); }

  // The MGID and MLID in `parameters` must be unused.
  const Group& create(const wire::McMemberRecord& parameters, bool permanent);
  // Likewise, with its members. Does nothing if no member would keep it alive.
  void restore(const Group& group);
  // Changes the group that has the MGID and MLID in `parameters`. Its members stay.
  void redefine(const wire::McMemberRecord& parameters, bool permanent);
  void erase(Lid mlid);
  // A state of zero removes the member. A group that is not permanent goes with its last full member.
  void set_member(Lid mlid, Guid guid, const Member& member);

 private:
  void forget(Guid port, Membership membership);
  void announce(Lid mlid);

  std::map<Lid, Group> groups_;
  std::map<Gid, Lid> mlid_by_mgid_;
  boost::unordered_flat_map<Guid, std::vector<Membership>> memberships_;
  // Every MLID below `first_fresh_` is either in use or in `freed_`.
  std::set<Lid> freed_;
  Lid first_fresh_ = kFirstMulticastLid;
  std::set<Lid> changed_;
  std::function<void(Lid)> on_change_;
};

}  // namespace ibsmd::sm::multicast
