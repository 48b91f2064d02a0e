#include <algorithm>
#include <set>

#include "config/fabric_values.hpp"
#include "config/opensm/files.hpp"
#include "config/opensm/qos_policy_syntax.hpp"
#include "config/opensm/reading.hpp"
#include "config/properties.hpp"
#include "config/text.hpp"

namespace ibsmd::config {
namespace {

// A protocol whose service IDs end in a TCP port.
struct PortedUlp {
  std::string_view name;
  std::uint64_t first_service_id;
  NumberRange usual_ports;
};

constexpr std::array<PortedUlp, 3> kPortedUlps{{
    {"sdp", 0x0001'0000, {0, 0xFFFF}},
    {"rds", 0x0106'0000, {18634, 18634}},
    {"iser", 0x0106'0000, {3260, 3260}},
}};

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

std::size_t entries_in(const QosPorts& group) {
  return group.ports.guids.size() + group.ports.guid_ranges.size() + group.ports.descriptions.size() +
         group.partitions.size();
}

void unite(QosPorts& group, const QosPorts& more) {
  group.ports.adapters |= more.ports.adapters;
  group.ports.switches |= more.ports.switches;
  group.ports.routers |= more.ports.routers;
  group.ports.self |= more.ports.self;
  append(group.ports.guids, more.ports.guids);
  append(group.ports.guid_ranges, more.ports.guid_ranges);
  append(group.ports.descriptions, more.ports.descriptions);
  append(group.partitions, more.partitions);
}

// The shell pattern that matches `text` alone.
std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char character : text) {
    if (std::string_view("*?[\\").find(character) != std::string_view::npos) pattern += '\\';
    pattern += character;
  }
  if (const std::size_t slash = pattern.rfind("/p");
      slash != std::string::npos &&
      Number{0, 254}.parse(std::string_view(pattern).substr(slash + 2), Spelling::kNative)) {
    pattern[slash + 1] = 'P';
  }
  return pattern;
}

class PolicyReader {
 public:
  explicit PolicyReader(const Source& source) : source_(source), qos_(source.draft.config.qos) {
    add_partition("default", partition_of(kDefaultPKey));
    if (const auto& list = source.draft.config.partitions.list) {
      for (const Partition& partition : *list) add_partition(partition.name, partition.key);
    }
  }

  void read(const PolicySyntax& syntax) {
    qos_.rules.clear();
    qos_.default_level.reset();
    source_.draft.policy_sls.clear();
    for (const PolicyBlock& block : syntax.port_groups) read_port_group(block);
    for (const PolicyBlock& block : syntax.levels) read_level(block);
    for (const PolicyBlock& block : syntax.rules) read_rule(block);
    for (const PolicyField& field : syntax.ulps) read_ulp(field);
  }

 private:
  template <class Thing>
  using ByName = std::map<std::string, Thing>;

  void add_partition(std::string_view name, PKey key) {
    partitions_[lower_case(name)].insert(key);
    keys_.insert(key);
  }

  void refuse_field(const PolicyField& field, std::string_view known) {
    source_.refuse(field.line,
                   fmt::format("unknown field {}; the fields here are {}", excerpt(field.name), known));
  }

  // False once the policy has grown past its limit.
  bool make_room(std::size_t entries, int line) {
    const bool had_room = entries_ <= kMostPolicyEntries;
    entries_ += entries;
    if (had_room && entries_ > kMostPolicyEntries) {
      source_.refuse(line,
                     fmt::format("written out, the rules pass the limit of {} entries; use ranges of GUIDs",
                                 kMostPolicyEntries));
    }
    return entries_ <= kMostPolicyEntries;
  }

  template <class Thing>
  void define(ByName<Thing>& things, const PolicyBlock& block, Thing thing) {
    const auto name = std::ranges::find(block.fields, "name", &PolicyField::name);
    if (name == block.fields.end()) return source_.refuse(block.line, "this has no name; add 'name: NAME'");
    if (!things.emplace(lower_case(unquoted(name->value)), std::move(thing)).second) {
      source_.refuse(name->line, fmt::format("{} is already defined; rename one", excerpt(name->value)));
    }
  }

  template <class Thing>
  const Thing* look_up(const ByName<Thing>& things, std::string_view kind, std::string_view name, int line) {
    const auto found = things.find(lower_case(unquoted(name)));
    if (found != things.end()) return &found->second;
    source_.refuse(line, fmt::format("no {} is named {}; define it, or mend the name", kind, excerpt(name)));
    return nullptr;
  }

  template <class Type>
  std::vector<NumberRange> read_ranges(const PolicyField& field, const Type& type) {
    auto ranges = type.parse(field.value, Spelling::kOpenSm);
    if (!ranges)
      source_.refuse(field.line, cannot_be(field.name, field.value, type.expected(Spelling::kOpenSm)));
    return ranges.value_or(std::vector<NumberRange>());
  }

  void read_guids(const PolicyField& field, PortSelector& ports) {
    for (const auto [first, last] : read_ranges(field, Ranges{~0ULL})) {
      if (first == 0 && last == 0) {
        source_.refuse(field.line, cannot_be(field.name, "0", OneGuid::expected(Spelling::kOpenSm)));
      } else if (first == last) {
        ports.guids.emplace_back(first);
      } else {
        ports.guid_ranges.push_back({Guid(first), Guid(last)});
      }
    }
  }

  void read_node_types(const PolicyField& field, PortSelector& ports) {
    for (const std::string_view type : split(field.value, ",")) {
      const std::string word = lower_case(type);
      if (word == "ca") {
        ports.adapters = true;
      } else if (word == "switch") {
        ports.switches = true;
      } else if (word == "router") {
        ports.routers = true;
      } else if (!select_by_keyword(word, ports)) {
        source_.refuse(field.line, cannot_be(field.name, type, "CA, SWITCH, ROUTER, ALL or SELF"));
      }
    }
  }

  void read_partition_names(const PolicyField& field, std::vector<PKey>& keys) {
    for (const std::string_view name : split(field.value, ",")) {
      const auto* const named = look_up(partitions_, "partition", name, field.line);
      if (named != nullptr && make_room(named->size(), field.line))
        keys.insert(keys.end(), named->begin(), named->end());
    }
  }

  void read_partition_keys(const PolicyField& field, std::vector<PKey>& keys) {
    for (const auto [first, last] : read_ranges(field, PartitionRanges{})) {
      for (auto key = keys_.lower_bound(PKey(static_cast<std::uint16_t>(first)));
           key != keys_.end() && key->value <= last && make_room(1, field.line); ++key) {
        keys.push_back(*key);
      }
    }
  }

  void read_port_group(const PolicyBlock& block) {
    QosPorts group;
    for (const PolicyField& field : block.fields) {
      if (field.name == "port-guid") {
        read_guids(field, group.ports);
      } else if (field.name == "port-name") {
        for (const std::string_view name : split(field.value, ",")) {
          group.ports.descriptions.push_back(literal_pattern(unquoted(name)));
        }
      } else if (field.name == "node-type") {
        read_node_types(field, group.ports);
      } else if (field.name == "partition") {
        read_partition_names(field, group.partitions);
      } else if (field.name == "pkey") {
        read_partition_keys(field, group.partitions);
      } else if (field.name != "name" && field.name != "use") {
        refuse_field(field, "name, use, port-guid, port-name, node-type, partition and pkey");
      }
    }
    define(groups_, block, std::move(group));
  }

  void read_level(const PolicyBlock& block) {
    QosLevel level;
    for (const PolicyField& field : block.fields) {
      if (field.name == "pkey") {
        append(level.pkeys, read_ranges(field, PartitionRanges{}));
      } else if (const auto* const property = find_opensm_property(level_properties(), field.name)) {
        property->read(level, field.value, Spelling::kOpenSm, source_, field.line);
      } else if (field.name == "path-bits") {
        source_.warn(field.line, "path-bits is ignored, as in OpenSM; remove it");
      } else if (field.name != "name" && field.name != "use") {
        refuse_field(field, "name, use, sl, mtu-limit, rate-limit, packet-life and pkey");
      }
    }
    if (std::ranges::find(block.fields, "sl", &PolicyField::name) == block.fields.end()) {
      source_.refuse(block.line, "this level has no SL; add 'sl: NUMBER'");
    }
    define(levels_, block, std::move(level));
    if (!qos_.default_level && levels_.contains("default")) set_default_level(levels_["default"], block.line);
  }

  void set_default_level(const QosLevel& level, int line) {
    qos_.default_level = level;
    source_.draft.policy_sls.push_back(source_.at(line));
  }

  void add_rule(QosRule rule, int line) {
    qos_.rules.push_back(std::move(rule));
    source_.draft.policy_sls.push_back(source_.at(line));
  }

  void read_end(const PolicyField& field, std::optional<QosPorts>& end) {
    if (!end) end.emplace();
    for (const std::string_view name : split(field.value, ",")) {
      const QosPorts* const group = look_up(groups_, "port-group", name, field.line);
      if (group != nullptr && make_room(entries_in(*group), field.line)) unite(*end, *group);
    }
  }

  // False if the field is none of a rule's ranges. One that is repeated adds to them.
  bool read_criterion(const PolicyField& field, QosRule& rule) {
    const auto* const property = find_opensm_property(rule_properties(), field.name);
    if (property == nullptr) return false;
    QosRule more;
    property->read(more, field.value, Spelling::kOpenSm, source_, field.line);
    append(rule.service_ids, more.service_ids);
    append(rule.qos_classes, more.qos_classes);
    append(rule.pkeys, more.pkeys);
    return true;
  }

  void read_rule(const PolicyBlock& block) {
    QosRule rule;
    bool has_level = false;
    for (const PolicyField& field : block.fields) {
      if (field.name == "source" || field.name == "destination") {
        read_end(field, field.name == "source" ? rule.source : rule.destination);
      } else if (field.name == "qos-level-name") {
        has_level = true;
        const QosLevel* const level = look_up(levels_, "qos-level", field.value, field.line);
        if (level != nullptr && make_room(level->pkeys.size(), field.line)) rule.level = *level;
      } else if (field.name != "use" && !read_criterion(field, rule)) {
        refuse_field(field, "use, source, destination, service-id, qos-class, pkey and qos-level-name");
      }
    }
    if (!has_level) source_.refuse(block.line, "this rule has no level; add 'qos-level-name: NAME'");
    add_rule(std::move(rule), block.line);
  }

  // False if the protocol is unknown, or does not take the criterion.
  bool read_ulp_match(std::string_view ulp, const PolicyField& criterion, QosRule& rule) {
    const std::string& kind = criterion.name;
    if (const auto* const ported = std::ranges::find(kPortedUlps, ulp, &PortedUlp::name);
        ported != kPortedUlps.end()) {
      if (!kind.empty() && kind != "port-num") return false;
      const std::uint64_t base = ported->first_service_id;
      for (const auto [first, last] :
           kind.empty() ? std::vector{ported->usual_ports} : read_ranges(criterion, Ranges{0xFFFF})) {
        rule.service_ids.push_back({base + first, base + last});
      }
    } else if (ulp == "ipoib" && kind.empty()) {
      rule.pkeys = {{partition_of(kDefaultPKey).value, partition_of(kDefaultPKey).value}};
    } else if ((ulp == "any" || ulp == "srp") && kind == "target-port-guid") {
      read_guids(criterion, rule.destination.emplace().ports);
    } else if (ulp == "any" && (kind == "source-port-guid" || kind == "source-target-port-guid")) {
      read_guids(criterion, (kind == "source-port-guid" ? rule.source : rule.either_end).emplace().ports);
    } else {
      return (ulp == "any" || (ulp == "ipoib" && kind == "pkey")) && read_criterion(criterion, rule);
    }
    return true;
  }

  // "PROTOCOL[, CRITERION VALUES] : SL"
  void read_ulp(const PolicyField& field) {
    QosRule rule;
    find_opensm_property(level_properties(), "sl")
        ->read(rule.level, field.value, Spelling::kOpenSm, source_, field.line);
    if (field.name == "default") {
      if (!qos_.default_level) return set_default_level(rule.level, field.line);
      if (qos_.default_level->sl == rule.level.sl) return;
      return source_.warn(field.line,
                          "there is a default level already, which counts; remove one of the two");
    }
    const auto [ulp, criterion] = cut(field.name, ",");
    const auto [kind, values] = cut(criterion, " \t");
    if (read_ulp_match(ulp, {field.line, std::string(kind), values}, rule))
      return add_rule(std::move(rule), field.line);
    source_.refuse(field.line,
                   cannot_be("a match", field.name,
                             "default; sdp, rds or iser [, port-num N]; ipoib [, pkey N]; srp, "
                             "target-port-guid N; or any, with service-id, pkey, source-port-guid, "
                             "target-port-guid or source-target-port-guid"));
  }

  const Source& source_;
  Qos& qos_;
  ByName<std::set<PKey>> partitions_;
  std::set<PKey> keys_;
  ByName<QosPorts> groups_;
  ByName<QosLevel> levels_;
  std::size_t entries_ = 0;
};

}  // namespace

void read_qos_policy_conf(std::string_view text, const Source& source) {
  if (static_cast<std::size_t>(std::ranges::count_if(
          text, [](char mark) { return mark == ',' || mark == ':'; })) > 2 * kMostPolicyEntries) {
    throw Error(source.name, 0,
                fmt::format("has more than the limit of {} fields and values; use ranges of GUIDs",
                            2 * kMostPolicyEntries));
  }
  PolicyReader(source).read(parse_policy_syntax(text, source));
  if (source.draft.policy_sls.empty()) {
    source.warn(0, "has no rule and no default level, so it changes no path");
  } else if (!source.draft.config.qos.default_level) {
    report_readings(source, 0, Stakes::kHarmless,
                    {"apply these rules, which have no default level", std::string(kOpenSmDropsPolicy),
                     "add a qos-level named default"});
  }
}

}  // namespace ibsmd::config
