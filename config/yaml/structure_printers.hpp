#pragma once

#include "config/properties.hpp"

namespace ibsmd::config {

// A scalar that reads back as the same bytes. yaml-cpp's emitter would replace those that are not UTF-8.
std::string in_quotes(std::string_view text);

// Each gives the YAML that follows its key's colon, or nothing if the setting is unset.
std::string print_partition_list(const Config& config);
std::string print_qos_rules(const Config& config);
std::string print_default_level(const Config& config);
std::string print_vl_tables(const PortKind& kind, const Config& config);
std::string print_node_names(const Config& config);

}  // namespace ibsmd::config
