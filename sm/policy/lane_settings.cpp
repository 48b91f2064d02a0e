#include "sm/policy/lane_settings.hpp"

namespace ibsmd::sm {
namespace {

using config::LaneTables;
using config::LaneWeight;
using wire::PortInfo;
using wire::VlArbitrationBlock;
using Arbitration = std::vector<LaneWeight>;

constexpr std::uint8_t kDataLanes = 15;
constexpr std::uint8_t kDropLane = 15;
constexpr std::uint8_t kDefaultWeight = 4;

// VL 0 has the high-priority table to itself, and the others share the low one.
LaneTables default_tables() {
  LaneTables tables{0, Arbitration(), Arbitration(), {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7}}};
  for (std::uint8_t lane = 0; lane < kDataLanes; ++lane) {
    tables.high_arbitration->push_back({lane, lane == 0 ? kDefaultWeight : std::uint8_t{0}});
    tables.low_arbitration->push_back({lane, lane == 0 ? std::uint8_t{0} : kDefaultWeight});
  }
  return tables;
}

template <class Value>
const Value& configured(const config::Qos& qos, LaneProfile::Kind kind,
                        std::optional<Value> LaneTables::* setting) {
  static const LaneTables defaults = default_tables();
  const std::array by_kind{&qos.adapters, &qos.routers, &qos.switch_port0, &qos.switch_ports};
  const std::optional<Value>& own = by_kind.at(static_cast<std::size_t>(kind))->*setting;
  if (own) return *own;
  return qos.all_ports.*setting ? *(qos.all_ports.*setting) : *(defaults.*setting);
}

std::uint8_t folded_lane(std::uint8_t lane, const LaneProfile& profile) {
  return lane % profile.operational_lanes;
}

Arbitration fitted(Arbitration table, std::size_t entries, const LaneProfile& profile) {
  table.resize(std::min(entries, 2 * VlArbitrationBlock::kEntries));
  for (LaneWeight& entry : table) entry.lane = folded_lane(entry.lane, profile);
  return table;
}

// A VL with no weight is never served. Each takes the place of the entry that will be missed least.
void give_weight_to_lanes(unsigned lanes, Arbitration& low, Arbitration& high) {
  std::array<unsigned, kDataLanes> entries_of{};
  std::vector<LaneWeight*> entries;
  std::uint8_t weight = kDefaultWeight;
  for (Arbitration* const table : {&high, &low}) {
    for (LaneWeight& entry : *table) {
      entries.push_back(&entry);
      entries_of.at(entry.lane) += entry.weight != 0 ? 1 : 0;
      if (table == &low) weight = std::max(weight, entry.weight);
    }
  }
  const auto dispensability = [&](const LaneWeight* entry) {
    if (entry->weight == 0) return 3;
    if (entries_of.at(entry->lane) > 1) return 2;
    return entry->lane >= lanes ? 1 : 0;
  };
  std::ranges::reverse(entries);
  for (std::uint8_t lane = 0; lane < lanes && !entries.empty(); ++lane) {
    if (entries_of.at(lane) != 0) continue;
    LaneWeight* const entry = *std::ranges::max_element(entries, {}, dispensability);
    if (dispensability(entry) == 0) return;
    if (entry->weight != 0) --entries_of.at(entry->lane);
    *entry = {lane, weight};
    ++entries_of.at(lane);
  }
}

void put_arbitration(const Arbitration& table, std::size_t first_block, LaneSettings& settings) {
  for (std::size_t at = 0; at < table.size(); ++at) {
    auto& block = settings.arbitration.at(first_block + at / VlArbitrationBlock::kEntries);
    if (!block) block.emplace();
    block->put(at % VlArbitrationBlock::kEntries,
               static_cast<std::uint16_t>(table[at].lane << 8 | table[at].weight));
  }
}

LaneProfile::Kind kind_of_port(const Subnet& subnet, PortIndex port) {
  using enum LaneProfile::Kind;
  const Node& node = subnet.node_of(port);
  if (node.is_switch()) return subnet[port].number == 0 ? kSwitchPort0 : kSwitchPort;
  return node.is_router() ? kRouter : kAdapter;
}

}  // namespace

LaneProfile lane_profile(const Subnet& subnet, PortIndex port) {
  const PortInfo& info = subnet[port].info;
  LaneProfile profile{kind_of_port(subnet, port)};
  if (const wire::Lanes lanes = info[PortInfo::kOperationalLanes]; is_valid(lanes)) {
    profile.operational_lanes = static_cast<std::uint8_t>(count_of(lanes));
  }
  if (info[PortInfo::kLaneCap] > wire::Lanes::k1) {
    profile.low_entries = info[PortInfo::kVlArbitrationLowCap];
    profile.high_entries = info[PortInfo::kVlArbitrationHighCap];
  }
  return profile;
}

std::uint8_t high_limit(const config::Qos& qos, LaneProfile::Kind kind) {
  return configured(qos, kind, &LaneTables::high_limit);
}

LaneSettings lane_settings(const config::Qos& qos, const LaneProfile& profile, unsigned routed_lanes) {
  const unsigned pinned = routed_lanes > 1 ? routed_lanes : 0;
  LaneSettings settings;
  const auto& lane_by_sl = configured(qos, profile.kind, &LaneTables::sl_to_vl);
  for (std::uint8_t sl = 0; sl < wire::SlToVl::kEntries; ++sl) {
    const std::uint8_t lane = sl < pinned ? sl : lane_by_sl.at(sl);
    settings.sl_to_vl.put(sl, lane == kDropLane ? lane : folded_lane(lane, profile));
  }

  Arbitration low =
      fitted(configured(qos, profile.kind, &LaneTables::low_arbitration), profile.low_entries, profile);
  Arbitration high =
      fitted(configured(qos, profile.kind, &LaneTables::high_arbitration), profile.high_entries, profile);
  give_weight_to_lanes(std::min<unsigned>(pinned, profile.operational_lanes), low, high);
  put_arbitration(low, 0, settings);
  put_arbitration(high, 2, settings);
  return settings;
}

std::vector<std::string_view> settings_against_routes(const config::Config& config, unsigned routed_lanes) {
  std::vector<std::string_view> settings;
  if (routed_lanes == 1) return settings;
  const config::Qos& qos = config.qos;
  const auto moves_lanes = [&](const LaneTables* tables) {
    for (unsigned sl = 0; tables->sl_to_vl && sl < routed_lanes; ++sl) {
      if (tables->sl_to_vl->at(sl) != sl) return true;
    }
    return false;
  };
  const auto has_sl = [](const auto& holder) { return holder.sl != Sl(); };
  const std::array tables{&qos.all_ports, &qos.adapters, &qos.routers, &qos.switch_port0, &qos.switch_ports};
  if (std::ranges::any_of(tables, moves_lanes)) settings.emplace_back("the SL-to-VL mapping of those SLs");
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
