#pragma once

// Readers for the files that stand beside opensm.conf. Each takes a file's text, replaces its part of the
// draft's configuration, and reports every mistake.

#include <string_view>

#include "config/draft.hpp"

namespace ibsmd::config {

// Rules hold copies of the port groups and levels that they name. This bounds what a small file can grow to.
inline constexpr std::size_t kMostPolicyEntries = 500'000;
// In a partitions.conf: definitions and groups together, and members.
inline constexpr std::size_t kMostDefinitions = 100'000;
inline constexpr std::size_t kMostMembers = 1'000'000;

// Needs qos.enabled to be settled.
void read_partitions_conf(std::string_view text, const Source& source);
// Needs the partitions to be settled.
void read_qos_policy_conf(std::string_view text, const Source& source);
void read_root_guids(std::string_view text, const Source& source);
void read_routing_order(std::string_view text, const Source& source);
void read_compute_ports(std::string_view text, const Source& source);
void read_io_ports(std::string_view text, const Source& source);
void read_prefix_routes(std::string_view text, const Source& source);
// It refuses nothing: a line that gives no name is skipped with a warning.
void read_node_name_map(std::string_view text, const Source& source);

}  // namespace ibsmd::config
