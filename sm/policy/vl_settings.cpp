#include "sm/policy/vl_settings.hpp"

namespace ibsmd::sm {
namespace {

using config::VlTables;
using config::VlWeight;
using wire::PortInfo;
using wire::VlArbitrationBlock;
using Arbitration = std::vector<VlWeight>;

constexpr std::uint8_t kDataVls = 15;
constexpr std::uint8_t kDropVl = 15;
constexpr std::uint8_t kDefaultWeight = 4;

// VL 0 has the high-priority table to itself, and the others share the low one.
VlTables default_tables() {
  VlTables tables{0, Arbitration(), Arbitration(), {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7}}};
  for (std::uint8_t vl = 0; vl < kDataVls; ++vl) {
    tables.high_arbitration->push_back({vl, vl == 0 ? kDefaultWeight : std::uint8_t{0}});
    tables.low_arbitration->push_back({vl, vl == 0 ? std::uint8_t{0} : kDefaultWeight});
  }
  return tables;
}

template <class Value>
const Value& configured(const config::Qos& qos, VlProfile::Kind kind,
                        std::optional<Value> VlTables::* setting) {
  static const VlTables defaults = default_tables();
  const std::array by_kind{&qos.adapters, &qos.routers, &qos.switch_port0, &qos.switch_ports};
  const std::optional<Value>& own = by_kind.at(static_cast<std::size_t>(kind))->*setting;
  if (own) return *own;
  return qos.all_ports.*setting ? *(qos.all_ports.*setting) : *(defaults.*setting);
}

std::uint8_t folded_vl(std::uint8_t vl, const VlProfile& profile) { return vl % profile.operational_vls; }

// The top bit of the SL is the level. These are the VLs that OpenSM gives the levels, so a site's arbitration
// tables keep their meaning.
std::array<std::uint8_t, 16> two_level_vls(const VlProfile& profile) {
  constexpr std::uint8_t kSecondLevelOnTrunks = 4;
  std::array<std::uint8_t, 16> vls{};
  std::ranges::fill(std::span(vls).last(8), profile.is_trunk && profile.operational_vls > kSecondLevelOnTrunks
                                                ? kSecondLevelOnTrunks
                                                : 1);
  return vls;
}

Arbitration fitted(Arbitration table, std::size_t entries, const VlProfile& profile) {
  table.resize(std::min(entries, 2 * VlArbitrationBlock::kEntries));
  for (VlWeight& entry : table) entry.vl = folded_vl(entry.vl, profile);
  return table;
}

// A VL with no weight is never served. Each takes the place of the entry that will be missed least.
void give_weight_to_vls(unsigned vls, Arbitration& low, Arbitration& high) {
  std::array<unsigned, kDataVls> entries_of{};
  std::vector<VlWeight*> entries;
  std::uint8_t weight = kDefaultWeight;
  for (Arbitration* const table : {&high, &low}) {
    for (VlWeight& entry : *table) {
      entries.push_back(&entry);
      entries_of.at(entry.vl) += entry.weight != 0 ? 1 : 0;
      if (table == &low) weight = std::max(weight, entry.weight);
    }
  }
  const auto dispensability = [&](const VlWeight* entry) {
    if (entry->weight == 0) return 3;
    if (entries_of.at(entry->vl) > 1) return 2;
    return entry->vl >= vls ? 1 : 0;
  };
  std::ranges::reverse(entries);
  for (std::uint8_t vl = 0; vl < vls && !entries.empty(); ++vl) {
    if (entries_of.at(vl) != 0) continue;
    VlWeight* const entry = *std::ranges::max_element(entries, {}, dispensability);
    if (dispensability(entry) == 0) return;
    if (entry->weight != 0) --entries_of.at(entry->vl);
    *entry = {vl, weight};
    ++entries_of.at(vl);
  }
}

void put_arbitration(const Arbitration& table, std::size_t first_block, VlSettings& settings) {
  for (std::size_t at = 0; at < table.size(); ++at) {
    auto& block = settings.arbitration.at(first_block + at / VlArbitrationBlock::kEntries);
    if (!block) block.emplace();
    block->put(at % VlArbitrationBlock::kEntries,
               static_cast<std::uint16_t>(table[at].vl << 8 | table[at].weight));
  }
}

VlProfile::Kind kind_of_port(const Subnet& subnet, PortIndex port) {
  using enum VlProfile::Kind;
  const Node& node = subnet.node_of(port);
  if (node.is_switch()) return subnet[port].number == 0 ? kSwitchPort0 : kSwitchPort;
  return node.is_router() ? kRouter : kAdapter;
}

}  // namespace

VlProfile vl_profile(const Subnet& subnet, PortIndex port) {
  const PortInfo& info = subnet[port].info;
  VlProfile profile{.kind = kind_of_port(subnet, port), .is_trunk = subnet.is_trunk(port)};
  if (const wire::Vls vls = info[PortInfo::kOperationalVls]; is_valid(vls)) {
    profile.operational_vls = static_cast<std::uint8_t>(count_of(vls));
  }
  if (info[PortInfo::kVlCap] > wire::Vls::k1) {
    profile.low_entries = info[PortInfo::kVlArbitrationLowCap];
    profile.high_entries = info[PortInfo::kVlArbitrationHighCap];
  }
  return profile;
}

std::uint8_t high_limit(const config::Qos& qos, VlProfile::Kind kind) {
  return configured(qos, kind, &VlTables::high_limit);
}

VlSettings vl_settings(const config::Qos& qos, const VlProfile& profile, unsigned routed_vls) {
  const unsigned pinned = routed_vls > 1 ? routed_vls : 0;
  VlSettings settings;
  const auto vl_by_sl =
      profile.has_two_levels ? two_level_vls(profile) : configured(qos, profile.kind, &VlTables::sl_to_vl);
  for (std::uint8_t sl = 0; sl < wire::SlToVl::kEntries; ++sl) {
    const std::uint8_t vl = sl < pinned ? sl : vl_by_sl.at(sl);
    settings.sl_to_vl.put(sl, vl == kDropVl ? vl : folded_vl(vl, profile));
  }

  Arbitration low =
      fitted(configured(qos, profile.kind, &VlTables::low_arbitration), profile.low_entries, profile);
  Arbitration high =
      fitted(configured(qos, profile.kind, &VlTables::high_arbitration), profile.high_entries, profile);
  give_weight_to_vls(std::min<unsigned>(pinned, profile.operational_vls), low, high);
  put_arbitration(low, 0, settings);
  put_arbitration(high, 2, settings);
  return settings;
}

std::vector<std::string_view> settings_against_routes(const config::Config& config, unsigned routed_vls) {
  std::vector<std::string_view> settings;
  if (routed_vls == 1) return settings;
  const config::Qos& qos = config.qos;
  const auto moves_vls = [&](const VlTables* tables) {
    for (unsigned sl = 0; tables->sl_to_vl && sl < routed_vls; ++sl) {
      if (tables->sl_to_vl->at(sl) != sl) return true;
    }
    return false;
  };
  const auto has_sl = [](const auto& holder) { return holder.sl != Sl(); };
  const std::array tables{&qos.all_ports, &qos.adapters, &qos.routers, &qos.switch_port0, &qos.switch_ports};
  if (std::ranges::any_of(tables, moves_vls)) settings.emplace_back("the SL-to-VL mapping of those SLs");
  if (std::ranges::any_of(qos.rules, has_sl, &config::QosRule::level) ||
      (qos.default_level && has_sl(*qos.default_level))) {
    settings.emplace_back("the SLs of the QoS levels");
  }
  if (config.partitions.list && std::ranges::any_of(*config.partitions.list, has_sl)) {
    settings.emplace_back("the SLs of the partitions");
  }
  return settings;
}

}  // namespace ibsmd::sm
