#include "sm/policy/selector_index.hpp"

#include <algorithm>
#include <charconv>

namespace ibsmd::sm {

PortTraits PortTraits::of(const Subnet& subnet, PortIndex endport) {
  const Node& node = subnet.node_of(endport);
  return {subnet[endport].guid, node.info[wire::NodeInfo::kType], endport == subnet.local_port(),
          subnet[endport].number, &node.description};
}

SelectorIndex::SelectorIndex(const std::vector<const config::PortSelector*>& selectors) {
  for (Id id = 0; id < selectors.size(); ++id) {
    if (selectors[id] == nullptr) continue;
    const config::PortSelector& selector = *selectors[id];
    if (selector.adapters) by_type_[wire::NodeType::kAdapter].push_back(id);
    if (selector.switches) by_type_[wire::NodeType::kSwitch].push_back(id);
    if (selector.routers) by_type_[wire::NodeType::kRouter].push_back(id);
    if (selector.self) of_self_.push_back(id);
    for (const Guid guid : selector.guids) by_guid_.emplace_back(guid, id);
    for (const config::GuidRange& range : selector.guid_ranges) ranges_.push_back({range, id});
    for (const std::string& pattern : selector.descriptions) add_pattern(pattern, id);
  }
  std::ranges::sort(by_guid_);
  std::ranges::sort(ranges_, {}, [](const Range& range) { return range.guids.first; });
  Guid reach;
  for (Range& range : ranges_) range.reach = reach = std::max(reach, range.guids.last);
}

void SelectorIndex::add_pattern(std::string text, Id id) {
  Use use{.id = id};
  if (const std::size_t suffix = text.rfind("/P"); suffix != std::string::npos) {
    const char* const end = text.data() + text.size();
    PortNumber number = 0;
    const auto [stop, error] = std::from_chars(text.data() + suffix + 2, end, number);
    if (error == std::errc() && stop == end) {
      use.port = number;
      text.resize(suffix);
    }
  }
  const PatternSet::Id pattern = patterns_.add(text);
  if (pattern == uses_.size()) uses_.emplace_back();
  uses_[pattern].push_back(use);
}

std::vector<SelectorIndex::Id> SelectorIndex::matches(const PortTraits& port) const {
  std::vector<Id> ids;
  if (const auto found = by_type_.find(port.type); found != by_type_.end()) ids = found->second;
  if (port.is_self) ids.insert(ids.end(), of_self_.begin(), of_self_.end());
  for (const auto& [guid, id] :
       std::ranges::equal_range(by_guid_, port.guid, {}, &std::pair<Guid, Id>::first)) {
    ids.push_back(id);
  }
  match_ranges(port.guid, ids);
  if (port.description != nullptr && reads_descriptions()) match_patterns(port, ids);
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

void SelectorIndex::match_ranges(Guid guid, std::vector<Id>& ids) const {
  const auto beyond =
      std::ranges::upper_bound(ranges_, guid, {}, [](const Range& range) { return range.guids.first; });
  for (auto range = std::reverse_iterator(beyond); range != ranges_.rend() && range->reach >= guid; ++range) {
    if (range->guids.last >= guid) ids.push_back(range->id);
  }
}

void SelectorIndex::match_patterns(const PortTraits& port, std::vector<Id>& ids) const {
  for (const PatternSet::Id pattern : patterns_.matches(port.description->printable())) {
    for (const Use& use : uses_[pattern]) {
      if (use.port.value_or(port.number) == port.number) ids.push_back(use.id);
    }
  }
}

}  // namespace ibsmd::sm
