#pragma once

#include <map>

#include "config/port_selector.hpp"
#include "sm/policy/pattern_set.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// What a selector can ask about an endport.
struct PortTraits {
  Guid guid;
  wire::NodeType type = wire::NodeType::kAdapter;
  bool is_self = false;
  PortNumber number = 0;
  const wire::NodeDescription* description = nullptr;  // null if it is not known

  static PortTraits of(const Subnet& subnet, PortIndex endport);
};

// Finds which of many selectors match a port, without trying each of them.
class SelectorIndex {
 public:
  using Id = std::uint32_t;

  // Each has its place in `selectors` as its Id. A null one matches nothing.
  explicit SelectorIndex(const std::vector<const config::PortSelector*>& selectors = {});

  // In rising order.
  std::vector<Id> matches(const PortTraits& port) const;
  bool reads_descriptions() const { return !uses_.empty(); }

 private:
  struct Range {
    config::GuidRange guids;
    Id id = 0;
    Guid reach;  // the highest GUID of this range and those that start before it
  };

  // A selector that has a pattern.
  struct Use {
    std::optional<PortNumber> port;
    Id id = 0;
  };

  void add_pattern(std::string text, Id id);
  void match_ranges(Guid guid, std::vector<Id>& ids) const;
  void match_patterns(const PortTraits& port, std::vector<Id>& ids) const;

  std::map<wire::NodeType, std::vector<Id>> by_type_;
  std::vector<Id> of_self_;
  std::vector<std::pair<Guid, Id>> by_guid_;  // sorted
  std::vector<Range> ranges_;                 // sorted by their first GUID
  PatternSet patterns_;
  std::vector<std::vector<Use>> uses_;  // by PatternSet::Id
};

}  // namespace ibsmd::sm
