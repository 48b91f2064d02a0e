#include "config/lane_safety.hpp"

#include <algorithm>

#include "config/properties.hpp"

namespace ibsmd::config {
namespace {

constexpr unsigned kMostRoutingLanes = 8;
using SlToVl = std::array<std::uint8_t, 16>;

std::optional<std::string> mapping_problem(const SlToVl& lanes, unsigned sls) {
  for (unsigned sl = 0; sl < sls; ++sl) {
    if (lanes.at(sl) == kDroppingLane) return fmt::format("drops SL {}", sl);
  }
  // On links with fewer lanes, routing uses fewer SLs, and the table's lanes wrap round.
  for (unsigned count = sls; count > 1; count /= 2) {
    for (unsigned sl = 1; sl < count; ++sl) {
      for (unsigned lower = 0; lower < sl; ++lower) {
        if (lanes.at(sl) % count != lanes.at(lower) % count) continue;
        return fmt::format("puts SLs {} and {} on one lane where links have {}", lower, sl, count);
      }
    }
  }
  return std::nullopt;
}

// By default, lane 0 is served at high priority and the others at low.
bool is_served(unsigned lane, const LaneTables& own, const LaneTables& general) {
  const auto serves = [&](auto table, bool by_default) {
    const auto& entries = own.*table ? own.*table : general.*table;
    if (!entries) return by_default;
    return std::ranges::any_of(*entries,
                               [&](LaneWeight entry) { return entry.lane == lane && entry.weight != 0; });
  };
  return serves(&LaneTables::high_arbitration, lane == 0) || serves(&LaneTables::low_arbitration, lane != 0);
}

std::optional<unsigned> unserved_lane(const LaneTables& own, const LaneTables& general, unsigned sls) {
  const std::optional<SlToVl>& lanes = own.sl_to_vl ? own.sl_to_vl : general.sl_to_vl;
  for (unsigned sl = 0; sl < sls; ++sl) {
    const unsigned lane = lanes ? lanes->at(sl) : sl;
    if (lane != kDroppingLane && !is_served(lane, own, general)) return lane;
  }
  return std::nullopt;
}

}  // namespace

void protect_routing_lanes(std::string_view engine, Draft& draft) {
  const Qos& qos = draft.config.qos;
  const unsigned sls = std::min(kMostRoutingLanes, wire::count_of(draft.config.links.max_lanes));
  if (!qos.enabled || sls == 1) return;
  const auto refuse = [&](const Place& place, std::string_view problem, std::string_view remedy) {
    draft.refuse(place,
                 fmt::format("{}, but {} avoids deadlock by spreading paths over SLs 0 to {}, each on a lane "
                             "of its own; {}, or route with auto, which needs one lane",
                             problem, engine, sls - 1, remedy));
  };
  for (const PortKind& kind : kPortKinds) {
    const LaneTables& own = qos.*kind.tables;
    const auto place_of = [&](std::string_view name) {
      return draft.place_of(fmt::format("{}.{}", kind.key, name));
    };
    if (const auto problem = own.sl_to_vl ? mapping_problem(*own.sl_to_vl, sls) : std::nullopt) {
      refuse(place_of("sl_to_vl"), "this table " + *problem, "give those SLs the lanes of the same numbers");
    }
    if (!own.sl_to_vl && !own.low_arbitration && !own.high_arbitration) continue;
    if (const auto lane = unserved_lane(own, qos.all_ports, sls)) {
      refuse(place_of(own.low_arbitration    ? "low_arbitration"
                      : own.high_arbitration ? "high_arbitration"
                                             : "sl_to_vl"),
             fmt::format("arbitration never serves lane {}", *lane), "give that lane a weight");
    }
  }
  for (const Place& place : draft.partition_sls)
    refuse(place, "this partition forces an SL on its paths", "remove its sl");
  for (const Place& place : draft.policy_sls) refuse(place, "this forces an SL on paths", "remove it");
}

}  // namespace ibsmd::config
