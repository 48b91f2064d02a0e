#include "config/yaml/structures.hpp"

#include "config/yaml/structure_printers.hpp"
#include "config/yaml/structure_readers.hpp"

namespace ibsmd::config {
namespace {

template <class Section, class Member>
auto copier(Section Config::* section, Member Section::* field) {
  return [=](const Config& from, Config& to) { to.*section.*field = from.*section.*field; };
}

std::vector<Structure> all_structures() {
  std::vector<Structure> rows{
      {"partitions.list",
       "The partitions. Without any, ports keep those that they hold, and a new fabric is open to all.",
       "[{name: red, key: 0x10, ipoib: {mtu: 4096}, members: {full: [\"red-*\"]}}]", read_partition_list,
       print_partition_list, copier(&Config::partitions, &Partitions::list)},
      {"qos.rules", "The level of a path query is that of the first rule that it matches.",
       "[{destination: [\"storage-*\"], level: {sl: 1, rate_limit: 100Gb/s}}]", read_qos_rules,
       print_qos_rules, copier(&Config::qos, &Qos::rules)},
      {"qos.default_level", "The level of a path query that matches no rule.", "{sl: 0, mtu_limit: 4096}",
       read_default_level, print_default_level, copier(&Config::qos, &Qos::default_level)},
      {"log.node_names", "Names for nodes in messages, by node GUID.", "{0x0002c90300a1b2c3: spine-1}",
       read_node_names, print_node_names},
  };
  for (const PortKind& kind : kPortKinds) {
    const bool is_general = kind.tables == &Qos::all_ports;
    rows.push_back(
        {kind.key,
         is_general ? "VL tables: high_limit, high_arbitration, low_arbitration and sl_to_vl."
                    : "VL tables for this kind of port, where they differ from all_ports.",
         is_general ? "{high_limit: 4, low_arbitration: [\"0:64\", \"1:192\"]}" : "{high_limit: 0}",
         std::bind_front(read_vl_tables, kind), std::bind_front(print_vl_tables, kind),
         copier(&Config::qos, kind.tables)});
  }
  for (const FileOption& option : kFileOptions) {
    // Printing gives what the file held, so that the result stands alone.
    rows.push_back({option.key, option.help, "PATH", std::bind_front(read_file_name, option),
                    [](const Config& /*config*/) { return std::string(); }});
  }
  return rows;
}

}  // namespace

std::span<const Structure> structures() {
  static const std::vector<Structure> rows = all_structures();
  return rows;
}

}  // namespace ibsmd::config
