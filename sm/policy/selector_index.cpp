#include "sm/policy/selector_index.hpp"

#include <charconv>

#include <fnmatch.h>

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
  Pattern pattern{.id = id};
  if (const std::size_t suffix = text.rfind("/P"); suffix != std::string::npos) {
    const char* const end = text.data() + text.size();
    PortNumber number = 0;
    const auto [stop, error] = std::from_chars(text.data() + suffix + 2, end, number);
    if (error == std::errc() && stop == end) {
      pattern.port = number;
      text.resize(suffix);
    }
  }
  std::string prefix = text.substr(0, text.find_first_of("*?[\\"));
  prefix_lengths_.insert(prefix.size());
  pattern.text = std::move(text);
  patterns_by_prefix_.emplace(std::move(prefix), std::move(pattern));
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
  const std::string description = port.description->printable();
  for (const std::size_t length : prefix_lengths_) {
    if (length > description.size()) return;
    const auto [first, last] =
        patterns_by_prefix_.equal_range(std::string_view(description).substr(0, length));
    for (const auto& [prefix, pattern] : std::ranges::subrange(first, last)) {
      const bool names_port = pattern.port.value_or(port.number) == port.number;
      if (names_port && fnmatch(pattern.text.c_str(), description.c_str(), 0) == 0) ids.push_back(pattern.id);
    }
  }
}

}  // namespace ibsmd::sm
