#include <algorithm>
#include <set>

#include "config/fabric_values.hpp"
#include "config/opensm/files.hpp"
#include "config/opensm/reading.hpp"
#include "config/properties.hpp"
#include "config/text.hpp"

namespace ibsmd::config {
namespace {

// A multicast group as written: it exists once in each of its scopes.
struct WrittenGroup {
  int line = 0;
  PartitionGroup group;
  std::set<std::uint8_t> scopes;
};

// One "NAME=KEY, FLAGS : MEMBERS ;". Several may add up to one partition.
struct Definition {
  int line = 0;
  Partition partition;  // a key of zero is left to us
  Membership default_membership = Membership::kLimited;
  bool has_ipoib = false;
  WrittenGroup broadcast;  // the other groups start from its values
  std::vector<WrittenGroup> groups;
};

bool starts_with_flag(std::string_view text, std::string_view flag) {
  return lower_case(cut(text, "=").first) == flag;
}

bool looks_like_key(std::string_view word) { return lower_case(word).starts_with("0x"); }

// OpenSM knows a word only in the case in which its manual has it. Empty if it is none of them.
std::string_view opensm_spelling_of(std::string_view word) {
  constexpr std::array<std::string_view, 19> kWords{
      "ipoib", "indx0",   "defmember",    "mgid",        "mtu",  "rate", "sl",
      "scope", "Q_Key",   "TClass",       "FlowLabel",   "full", "both", "NONE",
      "ALL",   "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF"};
  const auto* const found = std::ranges::find_if(kWords, [&](std::string_view known) {
    return known.size() == word.size() && lower_case(known) == lower_case(word);
  });
  return found == kWords.end() ? "" : *found;
}

class DefinitionReader {
 public:
  explicit DefinitionReader(const Source& source) : source_(source) {}

  std::vector<Definition> read(std::string_view text) && {
    for (const Line& line : content_lines(text, Quotes::kMeanNothing)) {
      line_ = line.number;
      if (line.text.size() > kOpenSmLongestLine) {
        differ(Stakes::kHarmless,
               {"read this line whole",
                fmt::format("cuts it after {} characters, and may lose members or reject the file",
                            kOpenSmLongestLine),
                "break it after a comma"});
      }
      for (std::string_view rest = line.text; !rest.empty();) {
        const bool ends = rest.find(';') != rest.npos;
        const auto [piece, after] = cut(rest, ";");
        if (!piece.empty()) read_piece(piece);
        is_open_ = is_open_ && !ends;
        rest = after;
      }
      previous_line_ = line_;
    }
    if (is_open_) refuse_lost_semicolon(line_);
    return std::move(definitions_);
  }

 private:
  static constexpr std::size_t kOpenSmLongestLine = 4094;

  Definition& current() { return definitions_.back(); }

  void count_against(std::size_t limit, std::size_t& count, std::string_view things) const {
    if (++count > limit)
      throw Error(source_.name, line_,
                  fmt::format("the file passes the limit of {} {}; write fewer", limit, things));
  }

  void differ(Stakes stakes, const Readings& readings) { report_readings(source_, line_, stakes, readings); }

  // For a word that ibsmd has understood, and that changes something.
  void compare_spelling(std::string_view word, Stakes stakes, std::string_view opensms) {
    const std::string_view known = opensm_spelling_of(word);
    if (word == known) return;
    const std::string_view meant = known.empty() ? "ALL_CAS, ALL_SWITCHES or ALL_ROUTERS" : known;
    differ(stakes,
           {fmt::format("take {} as {}", excerpt(word), known.empty() ? "all ports of that type" : known),
            std::string(opensms), fmt::format("write {} if you mean that, or else remove it", meant)});
  }

  void refuse_lost_semicolon(int line) {
    source_.refuse(line, fmt::format("the partition that starts on line {} has no ';' at its end; add one "
                                     "after its last member",
                                     current().line));
  }

  // Only a heading has a colon outside an MGID.
  static bool has_heading(std::string_view piece) {
    for (std::size_t colon = piece.find(':'); colon != piece.npos;
         colon = piece.find(':', piece.find(',', colon))) {
      const std::size_t start = piece.rfind(',', colon) + 1;
      if (!starts_with_flag(piece.substr(start, colon + 1 - start), "mgid")) return true;
    }
    return false;
  }

  // A piece lies within one line, and has no semicolon.
  void read_piece(std::string_view piece) {
    if (is_open_ && !has_heading(piece)) return read_items(piece);
    if (is_open_) refuse_lost_semicolon(previous_line_);
    is_open_ = true;
    count_against(kMostDefinitions, definition_count_, "definitions and groups");
    definitions_.push_back({.line = line_, .broadcast = {line_}});
    if (piece.find(':') == piece.npos) {
      return source_.refuse(line_, fmt::format("{} stands outside any partition; write NAME=KEY : MEMBERS ; "
                                               "or remove a ';' that comes too early",
                                               excerpt(piece)));
    }
    auto [heading, items] = cut(piece, ":");
    read_heading(heading);
    if (starts_with_flag(items, "defmember") && has_heading(items)) {
      std::tie(heading, items) = cut(items, ":");
      differ(Stakes::kAccessOrTraffic,
             {"take defmember after the colon as a flag", std::string(kOpenSmDropsPartitions),
              "write NAME=KEY, defmember=... : MEMBERS ;"});
    }
    if (has_heading(items)) return refuse_lost_semicolon(line_);
    read_items(items);
  }

  void read_heading(std::string_view heading) {
    const auto [identity, flags] = cut(heading, ",");
    auto [name, key] = cut(identity, "=");
    bool has_key = identity.find('=') != identity.npos;
    if (!has_key && !name.empty() && name[0] >= '0' && name[0] <= '9') {
      std::swap(name, key);
      has_key = true;
    }
    current().partition.name = name;
    if (const auto value = PartitionKey::parse(key, Spelling::kOpenSm)) {
      current().partition.key = PKey(*value);
    } else if (has_key) {
      source_.refuse(line_, cannot_be("a partition's key", key, PartitionKey::expected(Spelling::kOpenSm)));
    } else if (std::ranges::any_of(split(name, " \t"), looks_like_key)) {
      source_.refuse(line_, fmt::format("{} lacks an '='; write NAME=KEY", excerpt(name)));
    }
    for (const std::string_view flag : split(flags, ",")) read_flag(flag);
  }

  void read_flag(std::string_view flag) {
    count_against(kMostMembers, item_count_, "members and flags");
    if (lower_case(flag) == "ipoib") {
      current().has_ipoib = true;
      compare_spelling(flag, Stakes::kHarmless, "ignores it, and makes no broadcast group");
    } else if (lower_case(flag) == "indx0") {
      current().partition.wants_index0 = true;
      compare_spelling(flag, Stakes::kAccessOrTraffic, "ignores it");
    } else if (starts_with_flag(flag, "defmember")) {
      const auto [name, value] = cut(flag, "=");
      current().default_membership = read_membership(value);
      if (current().default_membership != Membership::kLimited)
        compare_spelling(name, Stakes::kAccessOrTraffic, "ignores it, and makes the members limited");
    } else if (starts_with_flag(flag, "mgid") || !read_group_flag(flag, current().broadcast)) {
      source_.refuse(line_,
                     fmt::format("unknown flag {}; the flags are ipoib, indx0, defmember=, rate=, mtu=, "
                                 "sl=, scope=, Q_Key=, TClass= and FlowLabel=, with commas between",
                                 excerpt(flag)));
    }
  }

  // False if `flag` is not one of a group's.
  bool read_group_flag(std::string_view flag, WrittenGroup& written) {
    const auto [name, value] = cut(flag, "=");
    const auto* const property = find_opensm_property(group_properties(), lower_case(name));
    if (property == nullptr) return false;
    if (value.find('=') != value.npos) {
      source_.refuse(line_, fmt::format("{} is more than one flag; put commas between", excerpt(flag)));
      return true;
    }
    const PartitionGroup before = written.group;
    property->read(written.group, value, Spelling::kOpenSm, source_, line_);
    if (written.group != before) {
      compare_spelling(name, Stakes::kAccessOrTraffic,
                       property->name == "mgid" ? kOpenSmDropsPartitions : "ignores it");
    }
    if (property->name == "scope") written.scopes.insert(written.group.scope);
    return true;
  }

  Membership read_membership(std::string_view text) {
    const std::string word = lower_case(text);
    if (word == "full" || word == "both") {
      if (word != text) compare_spelling(text, Stakes::kAccessOrTraffic, "takes it as limited");
      return word == "full" ? Membership::kFull : Membership::kBoth;
    }
    // OpenSM's manual shortens it, and no shortening of it can grant too much.
    if (word.empty() || !std::string_view("limited").starts_with(word)) {
      source_.refuse(line_, cannot_be("a membership", text, "full, limited or both"));
    }
    return Membership::kLimited;
  }

  void read_items(std::string_view items) {
    bool in_group = false;
    for (const std::string_view item : split(items, ",")) {
      count_against(kMostMembers, item_count_, "members and flags");
      if (starts_with_flag(item, "mgid")) {
        count_against(kMostDefinitions, definition_count_, "definitions and groups");
        current().groups.push_back({line_, current().broadcast.group, current().broadcast.scopes});
        in_group = true;
      }
      if (!in_group) {
        read_member(item);
      } else if (!read_group_flag(item, current().groups.back())) {
        // OpenSM skips it, so taking it as a member would let in a port that has been kept out.
        source_.refuse(line_, fmt::format("{} is not a flag of the group before it; if it is a member, put "
                                          "it on a line without an mgid",
                                          excerpt(item)));
      }
    }
    if (in_group && current().groups.back().group.traffic_class != 0 && items.find("TClass") == items.npos) {
      differ(Stakes::kHarmless,
             {"give this group the partition's TClass", "gives it 0", "write TClass= after the mgid"});
    }
  }

  void read_member(std::string_view item) {
    const auto [ports, written] = cut(item, "=");
    const Membership membership =
        item.find('=') == item.npos ? current().default_membership : read_membership(written);
    if (lower_case(ports) == "none")
      return compare_spelling(ports, Stakes::kAccessOrTraffic, kOpenSmDropsPartitions);
    if (lower_case(ports) == "all_vcas") {
      return source_.warn(line_, "ALL_VCAS selects no port; name virtual ports by their GUIDs");
    }
    std::vector<PartitionMembers>& members = current().partition.members;
    if (members.empty() || members.back().membership != membership) members.push_back({{}, membership});
    if (const auto guid = OneGuid::parse(ports, Spelling::kOpenSm)) {
      members.back().ports.guids.push_back(*guid);
    } else if (select_by_keyword(ports, members.back().ports)) {
      compare_spelling(ports, Stakes::kAccessOrTraffic, kOpenSmDropsPartitions);
    } else {
      source_.refuse(line_, cannot_be("a member", ports,
                                      "a port GUID (0x and up to 16 hexadecimal digits), ALL, ALL_CAS, "
                                      "ALL_SWITCHES, ALL_ROUTERS or SELF, with commas between"));
    }
  }

  const Source& source_;
  std::vector<Definition> definitions_;
  std::size_t definition_count_ = 0;
  std::size_t item_count_ = 0;
  bool is_open_ = false;
  int line_ = 0;
  int previous_line_ = 0;
};

// The names that a definition with no key may go by, and the partitions that they stand for.
class PartitionNames {
 public:
  PartitionNames() { add("Default", partition_of(kDefaultPKey)); }

  void add(const std::string& name, PKey key) {
    // A partition keeps the first name that it is given.
    const bool is_its_name = first_names_.emplace(key, name).first->second == name;
    if (name.empty()) return;
    if (keys_.emplace(name, key).first->second != key || !is_its_name) unclear_.insert(name);
  }

  bool is_unclear(const std::string& name) const { return unclear_.contains(name); }
  // Zero if the name is new.
  PKey key_of(const std::string& name) const { return keys_.contains(name) ? keys_.at(name) : PKey(); }

 private:
  std::map<PKey, std::string> first_names_;
  std::map<std::string, PKey> keys_;
  std::set<std::string> unclear_;
};

// A definition with no key continues the earlier one of its name. Failing that it gets the lowest key that is
// not in use above it, as in OpenSM, unless that would make it fall in with a later partition.
void choose_missing_keys(std::vector<Definition>& definitions, const Source& source) {
  std::map<PKey, int> first_lines;
  for (const Definition& definition : definitions)
    first_lines.emplace(definition.partition.key, definition.line);
  std::set<PKey> above;
  PartitionNames names;
  PKey next(1);
  for (Definition& definition : definitions) {
    Partition& partition = definition.partition;
    if (partition.key == PKey() && names.is_unclear(partition.name)) {
      source.refuse(definition.line, fmt::format("{} has two keys above, or shares one with another name, so "
                                                 "it is unclear what this adds to; write the key",
                                                 excerpt(partition.name)));
      continue;
    }
    if (partition.key == PKey()) partition.key = names.key_of(partition.name);
    if (partition.key == PKey()) {
      while (above.contains(next)) ++next.value;
      if (next >= partition_of(kDefaultPKey)) {
        return source.refuse(definition.line, "no P_Key is left for this partition; define fewer");
      }
      partition.key = PKey(next.value++);
      if (const auto later = first_lines.find(partition.key); later != first_lines.end()) {
        report_readings(source, definition.line, Stakes::kAccessOrTraffic,
                        {fmt::format("keep {} apart from the partition on line {}", excerpt(partition.name),
                                     later->second),
                         fmt::format("gives both the key {}", partition.key), "write a key after its name"});
      } else {
        source.warn(definition.line,
                    fmt::format("partition {} has no key and gets {}, which may change when the "
                                "file does; write the key after its name",
                                excerpt(partition.name), partition.key));
      }
    }
    above.insert(partition.key);
    names.add(partition.name, partition.key);
  }
}

class DefinitionMerger {
 public:
  explicit DefinitionMerger(const Source& source) : source_(source) {}

  std::vector<Partition> merge(std::vector<Definition> definitions) && {
    for (Definition& definition : definitions) {
      Partition& partition = partition_for(definition);
      take_index0(definition, partition);
      std::ranges::move(definition.partition.members, std::back_inserter(partition.members));
      take_sl(definition, partition);
      if (definition.has_ipoib) add_group(definition.broadcast, partition);
      for (const WrittenGroup& group : definition.groups) add_group(group, partition);
    }
    return std::move(partitions_);
  }

 private:
  Partition& partition_for(const Definition& definition) {
    const Partition& written = definition.partition;
    const auto [index, is_new] = indexes_.emplace(written.key, partitions_.size());
    if (is_new) partitions_.push_back({.name = written.name, .key = written.key});
    Partition& partition = partitions_[index->second];
    if (!written.name.empty() && written.name != partition.name) {
      source_.warn(
          definition.line,
          fmt::format("{} and {} are one partition, {}, since a key's top bit does not count; if they "
                      "should be apart, give one another key",
                      excerpt(written.name), excerpt(partition.name), partition.key));
    }
    return partition;
  }

  void take_index0(const Definition& definition, Partition& partition) {
    const Partition& written = definition.partition;
    const Partition& without = written.wants_index0 ? partition : written;
    if (partition.wants_index0 != written.wants_index0 && !without.members.empty()) {
      report_readings(source_, definition.line, Stakes::kAccessOrTraffic,
                      {"put this key at index 0 for all the partition's members",
                       "does so only for those of a definition that has indx0",
                       "write indx0 in all its definitions, or in none"});
    }
    partition.wants_index0 |= written.wants_index0;
  }

  void take_sl(Definition& definition, Partition& partition) {
    Sl& sl = definition.broadcast.group.sl;
    if (sl == Sl() && partition.sl != Sl()) {
      report_readings(source_, definition.line, Stakes::kHarmless,
                      {fmt::format("keep SL {} for this partition's paths", partition.sl.value),
                       "goes back to SL 0 here", "write the same sl= in all its definitions"});
    }
    if (sl == Sl()) return;
    if (source_.draft.config.qos.enabled) {
      partition.sl = sl;
      source_.draft.partition_sls.push_back(source_.at(definition.line));
      return;
    }
    source_.warn(definition.line, fmt::format("sl={} needs QoS, so SL 0 is used; add -Q", sl.value));
    for (WrittenGroup& written : definition.groups) {
      if (written.group.sl == sl) written.group.sl = Sl();
    }
    sl = Sl();
  }

  void add_group(WrittenGroup written, Partition& partition) {
    PartitionGroup& group = written.group;
    if (auto problem = foreign_group_problem(group, partition.key))
      return source_.refuse(written.line, *problem);
    // In this file, a Q_Key of zero asks for IPoIB's own.
    if (is_ip_group(group) && group.q_key == 0) group.q_key.reset();
    if (!group.mgid) broadcasts_.emplace(partition.key, group);
    const auto broadcast = broadcasts_.find(partition.key);
    if (group.mgid && is_ip_group(group) && broadcast != broadcasts_.end() &&
        (group.mtu != broadcast->second.mtu || group.rate != broadcast->second.rate)) {
      return source_.warn(written.line,
                          "this IP group is left out, since no host could join it; give it the "
                          "rate and MTU of the partition's broadcast group");
    }
    if (written.scopes.empty()) written.scopes = {PartitionGroup{}.scope};
    for (const std::uint8_t scope : written.scopes) {
      group.scope = scope;
      if (groups_.emplace(partition.key, group.mgid, scope).second) partition.groups.push_back(group);
    }
  }

  const Source& source_;
  std::vector<Partition> partitions_;
  std::map<PKey, std::size_t> indexes_;
  std::map<PKey, PartitionGroup> broadcasts_;
  std::set<std::tuple<PKey, std::optional<Gid>, std::uint8_t>> groups_;  // the first definition counts
};

}  // namespace

void read_partitions_conf(std::string_view text, const Source& source) {
  const std::size_t earlier_mistakes = source.draft.mistakes.size();
  std::vector<Definition> definitions = DefinitionReader(source).read(text);
  if (definitions.empty()) {
    source.refuse(1,
                  "defines no partition; restore its content, or for one open partition write "
                  "'Default=0x7fff, ipoib : ALL=full ;'");
  }
  // A key that was mistyped is not one that was left out.
  if (source.draft.mistakes.size() == earlier_mistakes) choose_missing_keys(definitions, source);
  std::erase_if(definitions, [](const Definition& definition) { return definition.partition.key == PKey(); });
  source.draft.partition_sls.clear();
  source.draft.config.partitions.list = DefinitionMerger(source).merge(std::move(definitions));
}

}  // namespace ibsmd::config
