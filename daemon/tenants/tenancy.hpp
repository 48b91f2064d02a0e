// How tenants live beside the partitions of the file.
#pragma once

#include "config/config.hpp"
#include "daemon/tenants/tenants.hpp"

namespace ibsmd::daemon {

using PartitionList = std::optional<std::vector<config::Partition>>;

struct Tenancy {
  // What the ports are given. Where the two clash, the tenants stay apart and the file gives way.
  PartitionList partitions() const;
  // Each names both sources.
  std::vector<std::string> clashes() const;

  Tenants tenants;
  PartitionList written;  // those in force that come from a file
};

std::vector<std::string> find_clashes(const Tenants& tenants, const PartitionList& written);
// Whether any host could undo what tenants are for.
bool are_too_weak_for_tenants(const config::Keys& keys);
// "red (0x0010)"
std::string name_of(PKey key, const Tenant& tenant);

}  // namespace ibsmd::daemon
