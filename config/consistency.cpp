#include "config/consistency.hpp"

#include <algorithm>

#include "config/properties.hpp"
#include "config/text.hpp"

namespace ibsmd::config {
namespace {

void check_election(Draft& draft) {
  const Election& election = draft.config.election;
  if (election.patience > election.poll_interval) return;
  draft.refuse(
      draft.place_of(draft.places.contains("election.patience") ? "election.patience"
                                                                : "election.poll_interval"),
      fmt::format("a standby that waits {} but asks only every {} would depose a healthy master; make "
                  "election.patience longer than election.poll_interval",
                  Time::print(election.patience), Time::print(election.poll_interval)));
}

void check_prefix(Draft& draft) {
  if (!Gid{draft.config.subnet.prefix, Guid()}.is_multicast()) return;
  draft.refuse(
      draft.place_of("subnet.prefix"),
      fmt::format("a prefix that starts with 0xff would make every port's GID a multicast one; write "
                  "another, such as {:#x}",
                  kLinkLocalPrefix));
}

// OpenSM writes these values too, and some devices take them, so they are not refused.
void check_links(Draft& draft) {
  constexpr unsigned kSdr = 1;
  const Links& links = draft.config.links;
  if (links.speeds != 0 && (links.speeds & kSdr) == 0) {
    draft.warn(draft.place_of("links.speeds"),
               "a set of speeds without SDR is a reserved value, which ports may refuse; add SDR");
  }
  for (const auto& [key, count] : {std::pair("links.trunk_stall_count", links.trunk_stall_count),
                                   std::pair("links.edge_stall_count", links.edge_stall_count)}) {
    if (count == 0)
      draft.warn(draft.place_of(key),
                 "what a switch does with a stall count of 0 is undefined; write 1 to 7");
  }
}

void check_m_key(Draft& draft) {
  const Keys& keys = draft.config.keys;
  if (keys.m_key != Key() || keys.m_key_protection == 0) return;
  draft.warn(draft.place_of("keys.m_key_protection"),
             "this protects nothing while the M_Key is 0; set m_key");
}

void check_m_key_per_port(Draft& draft) {
  const Keys& keys = draft.config.keys;
  if (!keys.m_key_per_port) return;
  const Place place = draft.place_of("keys.m_key_per_port");
  if (is_well_known(keys.m_key) || keys.m_key == Key(~std::uint64_t{0}))
    draft.refuse(place,
                 "each port's key is made from m_key, which anybody could guess; write a secret m_key");
  if (is_well_known(keys.sm_key))
    draft.warn(
        place,
        "with the default SM_Key any host can pose as an SM, and so learn m_key; write a secret sm_key");
  if (keys.m_key_protection > keys.protection_in_force()) {
    draft.refuse(draft.place_of("keys.m_key_protection"),
                 "with a key for each port, ports must answer reads, or no SM could learn whose key to show; "
                 "write 1, which hides the keys and refuses changes");
  }
}

void check_congestion(Draft& draft) {
  Congestion congestion = draft.config.congestion;
  const Place place = draft.place_of("congestion.enabled");
  if (congestion.enabled && !congestion.is_for_switches() && !congestion.is_for_adapters())
    draft.warn(place,
               "congestion control changes nothing until congestion.switch_parts or congestion.adapter_sls "
               "says what to set");
  congestion.window = Congestion().window;
  if (!congestion.enabled && congestion != Congestion())
    draft.warn(place,
               "the settings of congestion control have no effect while it is off; add --congestion_control");
}

void check_torus_levels(Draft& draft) {
  const Qos& qos = draft.config.qos;
  if (!draft.config.routing.is_for_two_qos_levels()) return;
  if (!qos.enabled)
    return draft.warn(draft.place_of("routing.engines"),
                      "torus-2QoS has only one level while QoS is off; add -Q");
  for (const PortKind& kind : kPortKinds) {
    if ((qos.*kind.tables).sl_to_vl)
      draft.warn(draft.place_of(fmt::format("{}.sl_to_vl", kind.key)),
                 "this table is ignored, since torus-2QoS has its own; remove it");
  }
}

void check_sm_vl(Draft& draft) {
  const Qos& qos = draft.config.qos;
  const unsigned sl = draft.config.subnet.sm_sl.value;
  for (const PortKind& kind : kPortKinds) {
    const auto& vls = (qos.*kind.tables).sl_to_vl;
    if (!qos.enabled || !vls || vls->at(sl) != kDroppingVl) continue;
    draft.warn(draft.place_of(fmt::format("{}.sl_to_vl", kind.key)),
               fmt::format("this table drops SL {}, on which hosts reach the subnet manager; give that SL a "
                           "VL, or change sm_sl",
                           sl));
  }
}

void check_vl_tables_are_used(Draft& draft) {
  const Qos& qos = draft.config.qos;
  for (const PortKind& kind : kPortKinds) {
    if (qos.enabled || qos.*kind.tables == VlTables{}) continue;
    const auto place = draft.places.lower_bound(fmt::format("{}.", kind.key));
    return draft.warn(place == draft.places.end() ? draft.place_of(kind.key) : place->second,
                      "VL tables have no effect while QoS is off; add -Q");
  }
}

// The engine reads the file, and gives way to the next one if it cannot.
void check_tables_file(Draft& draft) {
  const Routing& routing = draft.config.routing;
  if (std::ranges::count(routing.engines, "file") == 0) return;
  if (routing.tables_file.empty()) {
    draft.warn(draft.place_of("routing.engines"),
               "the engine named file has no tables, and will be passed over; name their dump with -U");
  } else if (is_absent(routing.tables_file)) {
    draft.warn(draft.place_of("routing.tables_file"),
               fmt::format("{} does not exist, so the engine named file will be passed over; supply it, or "
                           "mend the path",
                           routing.tables_file.string()));
  }
}

void check_api(Draft& draft) {
  const Api& api = draft.config.api;
  if (api.port == 0) return;
  if (api.certificate.empty() || api.private_key.empty())
    draft.refuse(draft.place_of("api.port"),
                 "the API is served only over TLS; set api.certificate and api.private_key");
  if (api.users_file.empty() && api.tokens_file.empty() && api.client_ca.empty())
    draft.refuse(draft.place_of("api.port"),
                 "the API would admit nobody; set api.users_file, api.tokens_file or api.client_ca");
}

}  // namespace

void check_consistency(Draft& draft) {
  check_election(draft);
  check_prefix(draft);
  check_links(draft);
  check_m_key(draft);
  check_m_key_per_port(draft);
  check_congestion(draft);
  check_torus_levels(draft);
  check_sm_vl(draft);
  check_vl_tables_are_used(draft);
  check_tables_file(draft);
  check_api(draft);
}

}  // namespace ibsmd::config
