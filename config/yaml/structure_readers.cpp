#include "config/yaml/structure_readers.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "config/fabric_values.hpp"
#include "config/setting.hpp"

namespace ibsmd::config {
namespace {

using Shape = Element::Shape;

// A key that a map may have.
struct Field {
  std::string_view name;
  std::function<void(const Element&)> read;
  bool is_required = false;
};
using Fields = std::vector<Field>;

void read_map(std::string_view what, const Fields& fields, const Element& map, const Source& source) {
  const auto names = [&] {
    std::vector<std::string_view> all;
    for (const Field& field : fields) all.push_back(field.name);
    return fmt::to_string(fmt::join(all, ", "));
  };
  if (map.shape != Shape::kMap) {
    return source.refuse(map.line,
                         fmt::format("{} must hold 'key: value' pairs; its keys are {}", what, names()));
  }
  std::set<std::string_view> given;
  for (std::size_t at = 0; at + 1 < map.children.size(); at += 2) {
    const Element& key = map.children[at];
    const auto field = std::ranges::find(fields, lower_case(key.text), &Field::name);
    if (field == fields.end()) {
      source.refuse(key.line, fmt::format("unknown key {}; the keys of {} are {}", name_excerpt(key.text),
                                          what, names()));
    } else if (!given.insert(field->name).second) {
      source.refuse(key.line, fmt::format("{} is already given; keep one", field->name));
    } else if (map.children[at + 1].shape == Shape::kNothing) {
      source.refuse(key.line, fmt::format("{} has no value; give it one, or remove it", field->name));
    } else {
      field->read(map.children[at + 1]);
    }
  }
  for (const Field& field : fields) {
    if (field.is_required && !given.contains(field.name)) {
      source.refuse(map.line, fmt::format("{} has no {}; add it", what, field.name));
    }
  }
}

// One thing stands for a list of one.
std::span<const Element> items_of(const Element& element) {
  return element.shape == Shape::kList ? std::span(element.children) : std::span(&element, 1);
}

template <class Target, class Type>
Field value_field(std::string_view name, Target& target, const Type& type, const Source& source) {
  return {name, [name, type, &target, &source](const Element& element) {
            if (const auto value = type.parse(element.text, Spelling::kNative)) {
              target = convert<Target>(*value);
            } else {
              source.refuse(element.line, cannot_be(name, element.text, type.expected(Spelling::kNative)));
            }
          }};
}

Field text_field(std::string_view name, std::string& target, const Source& source) {
  return {name, [name, &target, &source](const Element& element) {
            if (element.shape != Shape::kScalar)
              source.refuse(element.line, fmt::format("{} must be text; put it in quotes", name));
            target = element.text;
          }};
}

Field required(Field field) {
  field.is_required = true;
  return field;
}

template <class Owner>
Fields fields_of(Properties<Owner> properties, Owner& owner, const Source& source) {
  Fields fields;
  for (const Property<Owner>& property : properties) {
    fields.push_back({property.name, [&](const Element& element) {
                        property.read(owner, flat_text(element, property.is_list).value_or(""),
                                      Spelling::kNative, source, element.line);
                      }});
  }
  return fields;
}

// A mistyped GUID must not pass for a description.
bool looks_like_guid(std::string_view text) {
  const std::string word = lower_case(text);
  return word.starts_with("0x") || word.starts_with("ox") || std::ranges::count(word, ':') == 3 ||
         (word.size() >= 12 && word.find_first_not_of("0123456789abcdefo") == std::string::npos);
}

void read_port_word(const Element& item, PortSelector& ports, const Source& source) {
  if (select_by_keyword(item.text, ports)) return;
  if (item.text.find(',') != std::string::npos) {
    return source.refuse(item.line, fmt::format("{} would be one port; put a list in brackets, or write "
                                                "{{description: PATTERN}}",
                                                excerpt(item.text)));
  }
  if (!item.text.empty() && !looks_like_guid(item.text)) return ports.descriptions.push_back(item.text);
  if (const auto guid = OneGuid::parse(item.text, Spelling::kNative)) return ports.guids.push_back(*guid);
  const auto [from, to] = cut(item.text, "-");
  const auto first = Hex64::parse(from, Spelling::kNative);
  const auto last = Hex64::parse(to, Spelling::kNative);
  if (first && first <= last) return ports.guid_ranges.push_back({Guid(*first), Guid(*last)});
  source.refuse(item.line,
                cannot_be("a port", item.text,
                          "a GUID (0x and up to 16 hexadecimal digits), a range of them, all, adapters, "
                          "switches, routers, self, or {description: PATTERN}"));
}

// `partitions` is null where ports cannot be named by their partition.
void read_ports(const Element& list, PortSelector& ports, std::vector<PKey>* partitions,
                const Source& source) {
  for (const Element& item : items_of(list)) {
    if (item.shape != Shape::kMap) {
      read_port_word(item, ports, source);
      continue;
    }
    std::string description;
    PKey partition;
    Fields fields{text_field("description", description, source)};
    if (partitions != nullptr) fields.push_back(value_field("partition", partition, PartitionKey{}, source));
    read_map("a port", fields, item, source);
    if (!description.empty()) ports.descriptions.push_back(description);
    if (partitions != nullptr && partition != PKey()) partitions->push_back(partition);
  }
}

void read_members(const Element& list, std::vector<PartitionMembers>& members, const Source& source) {
  const auto field = [&](std::string_view name, Membership membership) {
    return Field{name, [&, membership](const Element& ports) {
                   members.push_back({{}, membership});
                   read_ports(ports, members.back().ports, nullptr, source);
                 }};
  };
  const Fields fields{field("full", Membership::kFull), field("limited", Membership::kLimited),
                      field("both", Membership::kBoth)};
  for (const Element& item : items_of(list)) read_map("members", fields, item, source);
}

PartitionGroup read_group(const Element& element, PartitionGroup group, const Source& source) {
  read_map("a group", fields_of(group_properties(), group, source), element, source);
  return group;
}

// The broadcast group comes first, and the partition's other groups start from its values.
void read_groups(const Element* ipoib, const Element* groups, Partition& partition, const Source& source) {
  PartitionGroup usual{.sl = partition.sl};
  bool has_ipoib = ipoib != nullptr;
  if (has_ipoib && ipoib->shape == Shape::kMap) {
    usual = read_group(*ipoib, usual, source);
    if (usual.mgid) source.refuse(ipoib->line, "the broadcast group takes no mgid; move this under groups");
  } else if (has_ipoib) {
    value_field("ipoib", has_ipoib, Boolean{}, source).read(*ipoib);
  }
  if (has_ipoib) partition.groups.push_back(usual);
  if (groups == nullptr) return;
  for (const Element& item : items_of(*groups)) {
    partition.groups.push_back(read_group(item, usual, source));
    if (auto problem = foreign_group_problem(partition.groups.back(), partition.key))
      source.refuse(item.line, *problem);
  }
}

Partition read_partition(const Element& element, const Source& source) {
  Partition partition;
  const Element* ipoib = nullptr;
  const Element* groups = nullptr;
  read_map("a partition",
           {text_field("name", partition.name, source),
            required(value_field("key", partition.key, PartitionKey{}, source)),
            value_field("index0", partition.wants_index0, Boolean{}, source),
            value_field("sl", partition.sl, Number{0, 15}, source),
            {"members", [&](const Element& list) { read_members(list, partition.members, source); }},
            {"ipoib", [&](const Element& given) { ipoib = &given; }},
            {"groups", [&](const Element& given) { groups = &given; }}},
           element, source);
  read_groups(ipoib, groups, partition, source);
  if (partition.sl != Sl()) source.draft.partition_sls.push_back(source.at(element.line));
  return partition;
}

QosLevel read_level_map(const Element& element, const Source& source) {
  QosLevel level;
  Fields fields = fields_of(level_properties(), level, source);
  std::ranges::find(fields, "sl", &Field::name)->is_required = true;
  read_map("a level", fields, element, source);
  source.draft.policy_sls.push_back(source.at(element.line));
  return level;
}

QosRule read_rule_map(const Element& element, const Source& source) {
  QosRule rule;
  const auto end_field = [&](std::string_view name, std::optional<QosPorts>& end) {
    return Field{name, [&](const Element& list) {
                   end.emplace();
                   read_ports(list, end->ports, &end->partitions, source);
                 }};
  };
  Fields fields = fields_of(rule_properties(), rule, source);
  fields.push_back(end_field("source", rule.source));
  fields.push_back(end_field("destination", rule.destination));
  fields.push_back(end_field("either_end", rule.either_end));
  fields.push_back(
      required({"level", [&](const Element& level) { rule.level = read_level_map(level, source); }}));
  read_map("a rule", fields, element, source);
  return rule;
}

}  // namespace

std::optional<std::string> flat_text(const Element& element, bool may_be_list) {
  if (element.shape == Shape::kScalar) return element.text;
  if (element.shape != Shape::kList || !may_be_list) return std::nullopt;
  std::string text;
  for (const Element& item : element.children) {
    if (item.shape != Shape::kScalar) return std::nullopt;
    text += (text.empty() ? "" : ", ") + item.text;
  }
  return text;
}

void read_partition_list(const Element& element, const Source& source) {
  std::vector<Partition>& list = source.draft.config.partitions.list.emplace();
  std::map<PKey, int> lines;
  for (const Element& item : items_of(element)) {
    const PKey key = list.emplace_back(read_partition(item, source)).key;
    if (const auto [first, is_new] = lines.emplace(key, item.line); !is_new && key != PKey()) {
      source.refuse(item.line,
                    fmt::format("the partition on line {} is also {}, since a key's top bit does not "
                                "count; merge the two, or give one another key",
                                first->second, key));
    }
  }
  if (list.empty())
    source.refuse(element.line, "the list defines no partition; restore its content, or remove it");
}

void read_qos_rules(const Element& element, const Source& source) {
  for (const Element& item : items_of(element))
    source.draft.config.qos.rules.push_back(read_rule_map(item, source));
}

void read_default_level(const Element& element, const Source& source) {
  source.draft.config.qos.default_level = read_level_map(element, source);
}

void read_vl_tables(const PortKind& kind, const Element& element, const Source& source) {
  read_map(kind.key, fields_of(vl_properties(), source.draft.config.qos.*kind.tables, source), element,
           source);
  for (std::size_t at = 0; at < element.children.size(); at += 2) {
    const Element& key = element.children[at];
    source.draft.places[fmt::format("{}.{}", kind.key, lower_case(key.text))] = source.at(key.line);
  }
}

void read_node_names(const Element& element, const Source& source) {
  if (element.shape != Shape::kMap)
    return source.warn(element.line, "node_names is skipped; it must hold 'GUID: name' pairs");
  for (std::size_t at = 0; at + 1 < element.children.size(); at += 2) {
    const Element& key = element.children[at];
    const std::string& name = element.children[at + 1].text;
    const auto guid = OneGuid::parse(key.text, Spelling::kNative);
    if (!guid) {
      source.warn(key.line, "this name is skipped: " +
                                cannot_be("a node's GUID", key.text, OneGuid::expected(Spelling::kNative)));
    } else if (name.empty() || !source.draft.config.node_names.emplace(*guid, name).second) {
      source.warn(key.line, fmt::format("{} has no name, or two; give it one", *guid));
    }
  }
}

void read_file_name(const FileOption& option, const Element& element, const Source& source) {
  if (element.text.empty()) return source.refuse(element.line, fmt::format("{} takes one path", option.key));
  source.draft.*option.file = NamedFile{element.text, source.at(element.line)};
}

}  // namespace ibsmd::config
