// The partitions that are made by command, and their members. No I/O.
#pragma once

#include <map>

#include "config/partitions.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::daemon {

// Each entry has the time of its last change, and one that is removed stays for a while as an empty one. So
// the changes of two SMs that were apart can be merged entry by entry.
struct Tenant {
  WallTime changed;
  WallTime created;  // tells it from an earlier one with its P_Key
  bool is_deleted = false;
  std::string name;
  bool has_ipoib = true;
  wire::Mtu mtu = config::PartitionGroup().mtu;  // of its broadcast group, as is the rate
  Rate rate = config::PartitionGroup().rate;
  Sl sl;

  friend auto operator<=>(const Tenant&, const Tenant&) = default;
};

struct Membership {
  PKey key;
  WallTime tenant_created;
  bool is_full = true;
  bool wants_index0 = true;

  friend auto operator<=>(const Membership&, const Membership&) = default;
};

// All of a port's memberships are one entry, so no merge can leave a moved port in both tenants.
struct Member {
  WallTime changed;
  std::string name;  // its node's, when it was last named; empty if it was not in the fabric
  std::vector<Membership> memberships;

  friend auto operator<=>(const Member&, const Member&) = default;
};

struct Tenants {
  // Each is null if there is none.
  const Tenant* find(PKey key) const;
  const Membership* membership(Guid port, PKey key) const;
  // False if its tenant has been deleted.
  bool counts(const Membership& membership) const;
  // Keeps the later of each entry.
  void merge(const Tenants& other);

  std::map<PKey, Tenant> by_key;
  std::map<Guid, Member> members;  // by port GUID
  // Some tenant has had a member. From then on, the default partition no longer joins the hosts.
  bool has_closed_fabric = false;

  friend bool operator==(const Tenants&, const Tenants&) = default;
};

}  // namespace ibsmd::daemon
