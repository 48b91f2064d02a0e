#include "config/vl_safety.hpp"

#include <algorithm>

#include "config/properties.hpp"

namespace ibsmd::config {
namespace {

constexpr unsigned kMostRoutingVls = 8;
using SlToVl = std::array<std::uint8_t, 16>;

std::optional<std::string> mapping_problem(const SlToVl& vls, unsigned sls) {
  for (unsigned sl = 0; sl < sls; ++sl) {
    if (vls.at(sl) == kDroppingVl) return fmt::format("drops SL {}", sl);
  }
  // On links with fewer VLs, routing uses fewer SLs, and the table's VLs wrap round.
  for (unsigned count = sls; count > 1; count /= 2) {
    for (unsigned sl = 1; sl < count; ++sl) {
      for (unsigned lower = 0; lower < sl; ++lower) {
        if (vls.at(sl) % count != vls.at(lower) % count) continue;
        return fmt::format("puts SLs {} and {} on one VL where links have {}", lower, sl, count);
      }
    }
  }
  return std::nullopt;
}

// By default, VL 0 is served at high priority and the others at low.
bool is_served(unsigned vl, const VlTables& own, const VlTables& general) {
  const auto serves = [&](auto table, bool by_default) {
    const auto& entries = own.*table ? own.*table : general.*table;
    if (!entries) return by_default;
    return std::ranges::any_of(*entries, [&](VlWeight entry) { return entry.vl == vl && entry.weight != 0; });
  };
  return serves(&VlTables::high_arbitration, vl == 0) || serves(&VlTables::low_arbitration, vl != 0);
}

std::optional<unsigned> unserved_vl(const VlTables& own, const VlTables& general, unsigned sls) {
  const std::optional<SlToVl>& vls = own.sl_to_vl ? own.sl_to_vl : general.sl_to_vl;
  for (unsigned sl = 0; sl < sls; ++sl) {
    const unsigned vl = vls ? vls->at(sl) : sl;
    if (vl != kDroppingVl && !is_served(vl, own, general)) return vl;
  }
  return std::nullopt;
}

}  // namespace

void protect_routing_vls(std::string_view engine, Draft& draft) {
  const Qos& qos = draft.config.qos;
  const unsigned sls = std::min(kMostRoutingVls, wire::count_of(draft.config.links.max_vls));
  if (!qos.enabled || sls == 1) return;
  const auto refuse = [&](const Place& place, std::string_view problem, std::string_view remedy) {
    draft.refuse(place,
                 fmt::format("{}, but {} avoids deadlock by spreading paths over SLs 0 to {}, each on a VL "
                             "of its own; {}, or route with auto, which needs one VL",
                             problem, engine, sls - 1, remedy));
  };
  for (const PortKind& kind : kPortKinds) {
    const VlTables& own = qos.*kind.tables;
    const auto place_of = [&](std::string_view name) {
      return draft.place_of(fmt::format("{}.{}", kind.key, name));
    };
    if (const auto problem = own.sl_to_vl ? mapping_problem(*own.sl_to_vl, sls) : std::nullopt) {
      refuse(place_of("sl_to_vl"), "this table " + *problem, "give those SLs the VLs of the same numbers");
    }
    if (!own.sl_to_vl && !own.low_arbitration && !own.high_arbitration) continue;
    if (const auto vl = unserved_vl(own, qos.all_ports, sls)) {
      refuse(place_of(own.low_arbitration    ? "low_arbitration"
                      : own.high_arbitration ? "high_arbitration"
                                             : "sl_to_vl"),
             fmt::format("arbitration never serves VL {}", *vl), "give that VL a weight");
    }
  }
  for (const Place& place : draft.partition_sls)
    refuse(place, "this partition forces an SL on its paths", "remove its sl");
  for (const Place& place : draft.policy_sls) refuse(place, "this forces an SL on paths", "remove it");
}

}  // namespace ibsmd::config
