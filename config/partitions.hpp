#pragma once

#include <optional>

#include "config/port_selector.hpp"
#include "vendor/wire/rate.hpp"

namespace ibsmd::config {

enum class Membership : std::uint8_t { kLimited, kFull, kBoth };

struct PartitionMembers {
  PortSelector ports;
  Membership membership = Membership::kLimited;
  bool wants_index0 = false;  // as the partition's, for these alone

  friend bool operator==(const PartitionMembers&, const PartitionMembers&) = default;
};

// A multicast group that exists before anybody joins it.
struct PartitionGroup {
  std::optional<Gid> mgid;  // nothing for IPoIB's broadcast group; the scope and P_Key are filled in later
  std::uint8_t scope = 2;
  wire::Mtu mtu = wire::Mtu::k2048;
  Rate rate{10'000};
  Sl sl;
  std::optional<std::uint32_t> q_key;  // nothing for the default: IPoIB's for its groups, otherwise 0
  std::uint8_t traffic_class = 0;
  std::uint32_t flow_label = 0;

  friend bool operator==(const PartitionGroup&, const PartitionGroup&) = default;
};

struct Partition {
  std::string name;
  PKey key;  // without the membership bit
  bool wants_index0 = false;
  Sl sl;  // of its paths
  // Where a port is selected more than once, the last counts.
  std::vector<PartitionMembers> members;
  std::vector<PartitionGroup> groups;

  friend bool operator==(const Partition&, const Partition&) = default;
};

enum class Enforcement : std::uint8_t { kOff, kInbound, kOutbound, kBoth };

struct Partitions {
  // With nothing, ports keep the partitions that they hold. If they hold none, every port is a full member of
  // the default partition, which has IPoIB.
  // Otherwise each key appears once, and ports that the default partition does not select are limited
  // members of it, but for the SM's own, which is always a full one.
  std::optional<std::vector<Partition>> list;
  // Having no `list` is refused while partitions are in force.
  bool default_file_is_missing = false;
  bool allow_both_memberships = false;  // otherwise kBoth means kFull
  Enforcement enforcement = Enforcement::kBoth;

  friend bool operator==(const Partitions&, const Partitions&) = default;
};

}  // namespace ibsmd::config
