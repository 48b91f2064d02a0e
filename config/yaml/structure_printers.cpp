#include "config/yaml/structure_printers.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace ibsmd::config {
namespace {

using Texts = std::vector<std::string>;

// Each on a line of its own.
std::string indented(const Texts& lines, std::size_t indent) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("\n{:{}}{}", "", indent, line);
  return text;
}

std::string list_item(const Texts& pairs) { return fmt::format("\n    - {}", fmt::join(pairs, "\n      ")); }

template <class Owner>
Texts pairs_of(Properties<Owner> properties, const Owner& owner) {
  Texts pairs;
  for (const Property<Owner>& property : properties) {
    if (const std::string text = property.print(owner); !text.empty()) {
      pairs.push_back(fmt::format("{}: {}", property.name, text));
    }
  }
  return pairs;
}

template <class Owner>
std::string flow_map(Properties<Owner> properties, const Owner& owner) {
  return fmt::format("{{{}}}", fmt::join(pairs_of(properties, owner), ", "));
}

std::string port_list(const PortSelector& ports, const std::vector<PKey>& partitions = {}) {
  Texts items;
  if (ports.adapters) items.emplace_back("adapters");
  if (ports.switches) items.emplace_back("switches");
  if (ports.routers) items.emplace_back("routers");
  if (items.size() == 3) items = {"all"};
  if (ports.self) items.emplace_back("self");
  for (const Guid guid : ports.guids) items.push_back(Hex64::print(guid.value));
  for (const auto [first, last] : ports.guid_ranges) {
    items.push_back(Hex64::print(first.value) + "-" + Hex64::print(last.value));
  }
  for (const std::string& pattern : ports.descriptions)
    items.push_back("{description: " + in_quotes(pattern) + "}");
  for (const PKey key : partitions) items.push_back(fmt::format("{{partition: {}}}", key));

  constexpr std::size_t kItemsToALine = 4;
  std::string text = "[";
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at != 0) text += at % kItemsToALine == 0 ? ",\n            " : ", ";
    text += items[at];
  }
  return text + "]";
}

std::string print_partition(const Partition& partition) {
  constexpr std::array kMemberships{"limited", "full", "both"};
  Texts pairs{"name: " + in_quotes(partition.name), fmt::format("key: {}", partition.key)};
  if (partition.wants_index0) pairs.emplace_back("index0: true");
  if (partition.sl != Sl()) pairs.push_back(fmt::format("sl: {}", partition.sl.value));
  if (!partition.members.empty()) pairs.emplace_back("members:");
  for (const PartitionMembers& members : partition.members) {
    pairs.push_back(fmt::format("  - {}: {}", kMemberships.at(static_cast<std::size_t>(members.membership)),
                                port_list(members.ports)));
  }
  if (!partition.groups.empty()) pairs.emplace_back("groups:");
  for (const PartitionGroup& group : partition.groups) {
    pairs.push_back("  - " + flow_map(group_properties(), group) +
                    (group.mgid ? "" : "  # IPoIB's broadcast"));
  }
  return list_item(pairs);
}

std::string print_rule(const QosRule& rule) {
  Texts pairs = pairs_of(rule_properties(), rule);
  const auto add_end = [&](std::string_view name, const std::optional<QosPorts>& end) {
    if (end) pairs.push_back(fmt::format("{}: {}", name, port_list(end->ports, end->partitions)));
  };
  add_end("source", rule.source);
  add_end("destination", rule.destination);
  add_end("either_end", rule.either_end);
  pairs.push_back("level: " + flow_map(level_properties(), rule.level));
  return list_item(pairs);
}

}  // namespace

std::string in_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\') quoted += '\\';
    const auto byte = static_cast<unsigned char>(character);
    quoted += byte < ' ' ? fmt::format("\\x{:02x}", byte) : std::string(1, character);
  }
  // Written plainly, a no-break space is read as a space.
  return boost::replace_all_copy(quoted, "\u00A0", "\\u00a0") + '"';
}

std::string print_partition_list(const Config& config) {
  std::string text;
  if (!config.partitions.list) return text;
  for (const Partition& partition : *config.partitions.list) text += print_partition(partition);
  return text;
}

std::string print_qos_rules(const Config& config) {
  std::string text;
  for (const QosRule& rule : config.qos.rules) text += print_rule(rule);
  return text;
}

std::string print_default_level(const Config& config) {
  return config.qos.default_level ? " " + flow_map(level_properties(), *config.qos.default_level) : "";
}

std::string print_vl_tables(const PortKind& kind, const Config& config) {
  return indented(pairs_of(vl_properties(), config.qos.*kind.tables), 4);
}

std::string print_node_names(const Config& config) {
  Texts pairs;
  for (const auto& [guid, name] : config.node_names)
    pairs.push_back(Hex64::print(guid.value) + ": " + in_quotes(name));
  return indented(pairs, 4);
}

}  // namespace ibsmd::config
