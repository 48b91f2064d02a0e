#include "daemon/plan/plan.hpp"

#include <algorithm>

namespace ibsmd::daemon {
namespace {

using wire::PortInfo;

// The same port in `other`, if it is there.
const sm::Port* counterpart(const sm::Subnet& subnet, sm::PortIndex port, const sm::Subnet& other) {
  const auto node = other.find_node(subnet.node_of(port).guid());
  if (!node || subnet[port].number > other[*node].port_count()) return nullptr;
  const sm::Port& found = other[other.port_at(*node, subnet[port].number)];
  return found.known ? &found : nullptr;
}

struct PortField {
  std::string_view name;
  std::string_view setting;  // "*" stands for trunk or edge
  bool (*differs)(const PortInfo&, const PortInfo&);
};

template <auto... kFields>
bool differs_in(const PortInfo& one, const PortInfo& other) {
  return sm::differ(one, other, kFields...);
}

constexpr std::array kPortFields{
    PortField{"MasterSMLID", "the new master", differs_in<PortInfo::kMasterSmLid>},
    PortField{"PortState", "links that are not Active yet", differs_in<PortInfo::kState>},
    PortField{"GidPrefix", "subnet.prefix", differs_in<PortInfo::kGidPrefix>},
    PortField{"LMC", "subnet.lmc", differs_in<PortInfo::kLmc>},
    PortField{"MasterSMSL", "subnet.sm_sl", differs_in<PortInfo::kMasterSmSl>},
    PortField{"SubnetTimeout", "subnet.subnet_timeout", differs_in<PortInfo::kSubnetTimeout>},
    PortField{"M_Key", "keys.m_key", differs_in<PortInfo::kMKey>},
    PortField{"M_KeyProtectBits", "keys.m_key_protection", differs_in<PortInfo::kMKeyProtection>},
    PortField{"M_KeyLeasePeriod", "keys.m_key_lease", differs_in<PortInfo::kMKeyLeaseSeconds>},
    PortField{"OperationalVLs", "links.max_lanes", differs_in<PortInfo::kOperationalVls>},
    PortField{"NeighborMTU", "links.max_mtu", differs_in<PortInfo::kNeighborMtu>},
    PortField{"HOQLife", "links.*_head_of_queue_life", differs_in<PortInfo::kHeadOfQueueLife>},
    PortField{"VLStallCount", "links.*_stall_count", differs_in<PortInfo::kVlStallCount>},
    PortField{"LocalPhyErrors", "links.phy_error_threshold", differs_in<PortInfo::kLocalPhyErrors>},
    PortField{"OverrunErrors", "links.overrun_threshold", differs_in<PortInfo::kOverrunErrors>},
    PortField{"LinkWidthEnabled", "links.widths", differs_in<PortInfo::kWidthEnabled>},
    PortField{"LinkSpeedEnabled", "links.speeds", differs_in<PortInfo::kSpeedEnabled>},
    PortField{"LinkSpeedExtEnabled", "links.extended_speeds", differs_in<PortInfo::kExtendedSpeedEnabled>},
    PortField{"LinkSpeedExtEnabled2", "links.extended_speeds2", differs_in<PortInfo::kExtendedSpeed2Enabled>},
    PortField{"PartitionEnforcement", "partitions.enforcement",
              differs_in<PortInfo::kEnforceInbound, PortInfo::kEnforceOutbound>},
    PortField{"VLHighLimit", "qos.enabled", differs_in<PortInfo::kVlHighLimit>},
};

std::vector<Plan::Count> count_port_settings(const Rehearsed& rehearsed) {
  const sm::Subnet& subnet = rehearsed.after;
  std::map<std::pair<const PortField*, bool>, std::size_t> counts;
  for (sm::PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    const bool is_there = subnet[port].known && subnet.node_of(port).present;
    const sm::Port* const before = is_there ? counterpart(subnet, port, rehearsed.before) : nullptr;
    if (before == nullptr || before->info == subnet[port].info) continue;
    for (const PortField& field : kPortFields) {
      const bool has_kinds = field.setting.find('*') != std::string_view::npos;
      if (field.differs(before->info, subnet[port].info))
        ++counts[{&field, has_kinds && subnet.is_edge_port(port)}];
    }
  }
  std::vector<Plan::Count> result;
  for (const auto& [key, count] : counts) {
    std::string setting(key.first->setting);
    if (const std::size_t star = setting.find('*'); star != std::string::npos)
      setting.replace(star, 1, key.second ? "edge" : "trunk");
    result.push_back({std::string(key.first->name), count, std::move(setting)});
  }
  return result;
}

std::string cause_of_lid(const Rehearsed& rehearsed, const PortInfo& before, const PortInfo& after) {
  if (!is_unicast(before[PortInfo::kLid])) return "it has no LID yet";
  if (rehearsed.renumbers) return "subnet.reassign_lids";
  return sm::differ(before, after, PortInfo::kLmc) ? "subnet.lmc" : "another port needs that LID";
}

std::string cause_of_pkeys(const Rehearsed& rehearsed, sm::PortIndex port, sm::PKeyTable before) {
  const bool is_own = port == rehearsed.after.local_port();
  std::ranges::replace(before, partition_of(kDefaultPKey), kDefaultPKey);
  if (is_own && before == *rehearsed.after[port].pkeys)
    return "the master's port is a full member of the default partition";
  return rehearsed.has_written_partitions ? "partitions.list"
                                          : "no partitions are written, and the fabric has some";
}

void compare_endports(const Rehearsed& rehearsed, Plan& plan) {
  const sm::Subnet& subnet = rehearsed.after;
  for (const sm::PortIndex index : subnet.endports()) {
    const sm::Port& port = subnet[index];
    const sm::Port* const before = counterpart(subnet, index, rehearsed.before);
    if (before == nullptr) continue;
    const auto named = [&](std::string cause) {
      return Plan::Port{subnet.name(index), port.guid, std::move(cause)};
    };
    if (sm::differ(before->info, port.info, PortInfo::kLid))
      plan.lids.push_back({named(cause_of_lid(rehearsed, before->info, port.info)),
                           before->info[PortInfo::kLid], port.info[PortInfo::kLid]});
    const sm::PKeyTable held = before->pkeys ? *before->pkeys : sm::PKeyTable();
    if (port.pkeys && held != *port.pkeys)
      plan.pkeys.push_back({named(cause_of_pkeys(rehearsed, index, held)), held, *port.pkeys});
    if (port.number != 0 && rehearsed.sets.restarted_hosts.contains(subnet.target(index).path.text())) {
      const bool is_for_vls = sm::differ(before->info, port.info, PortInfo::kOperationalVls);
      plan.restarts.push_back(named(is_for_vls ? "links.max_lanes" : "links.max_mtu"));
    }
  }
}

std::string cause_of_routes(const Rehearsed& rehearsed, const Plan& plan) {
  if (rehearsed.has_new_routing) return "routing.engines";
  if (!plan.lids.empty()) return "LIDs change";
  return rehearsed.adaptive_switches != 0 ? "adaptive routing may be on"
                                          : "routes are missing, unsafe or drained";
}

}  // namespace

Plan plan_of(const Rehearsed& rehearsed) {
  Plan plan{.port_settings = count_port_settings(rehearsed),
            .adaptive_switches = rehearsed.adaptive_switches,
            .problems = rehearsed.problems};
  compare_endports(rehearsed, plan);
  const auto add = [&](std::string table, wire::AttributeId attribute, std::string cause) {
    const auto count = rehearsed.sets.count.find(attribute);
    const bool is_written = count != rehearsed.sets.count.end();
    plan.table_blocks.push_back(
        {std::move(table), is_written ? count->second : 0, is_written ? std::move(cause) : ""});
  };
  add("LFT", wire::LftBlock::kAttribute, cause_of_routes(rehearsed, plan));
  add("MFT", wire::MftBlock::kAttribute, "multicast trees are grown again");
  add("P_Key", wire::PKeyBlock::kAttribute,
      plan.pkeys.empty() ? "partitions.enforcement" : plan.pkeys.back().cause);
  add("SL-to-VL", wire::SlToVl::kAttribute, "qos.enabled");
  add("VLArb", wire::VlArbitrationBlock::kAttribute, "qos.enabled");
  return plan;
}

}  // namespace ibsmd::daemon
