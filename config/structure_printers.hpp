#pragma once

// Each gives the YAML that follows its key's colon, or nothing if the setting is unset.

#include "config/properties.hpp"

namespace ibsmd::config {

std::string print_partition_list(const Config& config);
std::string print_qos_rules(const Config& config);
std::string print_default_level(const Config& config);
std::string print_lane_tables(const PortKind& kind, const Config& config);
std::string print_node_names(const Config& config);

}  // namespace ibsmd::config
