#pragma once

#include <functional>
#include <span>

#include "config/draft.hpp"
#include "config/yaml/document.hpp"

namespace ibsmd::config {

// A key in YAML that is not an Option: it holds lists and maps, or names a file to take them from.
struct Structure {
  std::string_view key;  // "section.name"
  std::string_view help;
  std::string_view example;
  std::function<void(const Element&, const Source&)> read;
  // What follows the colon; empty if there is nothing to print.
  std::function<std::string(const Config&)> print;
  // Only those that are the subnet's have this.
  std::function<void(const Config& from, Config& to)> copy;
};

std::span<const Structure> structures();

// A file that YAML, opensm.conf or a flag may name.
struct FileOption {
  std::string_view key;
  std::string_view stands_for;  // the keys whose values the file holds, between spaces
  std::string_view opensm_name;
  std::optional<NamedFile> Draft::* file;
  std::string_view help;
};

inline constexpr std::array<FileOption, 8> kFileOptions{{
    {"routing.roots_file", "routing.roots", "root_guid_file", &Draft::roots_file,
     "A file with a GUID on each line, in place of roots."},
    {"routing.order_file", "routing.order", "guid_routing_order_file", &Draft::order_file,
     "A file with a GUID on each line, in place of order."},
    {"routing.compute_ports_file", "routing.compute_ports", "cn_guid_file", &Draft::compute_ports_file,
     "A file with a GUID on each line, in place of compute_ports."},
    {"routing.io_ports_file", "routing.io_ports", "io_guid_file", &Draft::io_ports_file,
     "A file with a GUID on each line, in place of io_ports."},
    {"subnet.prefix_routes_file", "subnet.prefix_routes", "prefix_routes_file", &Draft::prefix_routes_file,
     "A file with a prefix and a GUID on each line, in place of prefix_routes."},
    {"partitions.file", "partitions.list", "partition_config_file", &Draft::partition_file,
     "A file in the format of OpenSM's partitions.conf, in place of list."},
    {"qos.policy_file", "qos.rules qos.default_level", "qos_policy_file", &Draft::qos_policy_file,
     "A file in the format of OpenSM's qos-policy.conf, in place of rules and default_level."},
    {"log.node_names_file", "log.node_names", "node_name_map_name", &Draft::node_names_file,
     "A node name map, as ibnetdiscover takes, in place of node_names."},
}};

}  // namespace ibsmd::config
