// ports and top.

#include "daemon/control/flow.hpp"
#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

using wire::PhysicalState;
using wire::PortState;

std::string_view physical_state_name(const sm::Port& port) {
  constexpr std::array<std::string_view, 8> kNames{"unknown",  "Sleep",  "Polling",           "Disabled",
                                                   "Training", "LinkUp", "LinkErrorRecovery", "PhyTest"};
  const auto state = static_cast<std::size_t>(port.info[wire::PortInfo::kPhysicalState]);
  return kNames.at(port.known && state < kNames.size() ? state : 0);
}

// Says why a port is not Active.
class Reasons {
 public:
  explicit Reasons(const Snapshot& now) : now_(now) {
    const sm::Baseline baseline = now.baseline.decode();
    for (const sm::Wiring::Cable& cable : baseline.wiring.cables) {
      const auto since = baseline.gone_since(baseline.wiring.place(cable.ends[0]));
      for (std::size_t side = 0; since && side < 2; ++side) {
        const sm::Wiring::End far = cable.ends.at(1 - side);
        former_[baseline.wiring.place(cable.ends.at(side))] =
            fmt::format("{}[{}] until {}", baseline.wiring.node_of(far).name, far.port, time_text(*since));
      }
    }
  }

  bool was_cabled(sm::PortIndex port) const { return former_.contains(now_.subnet().place(port)); }

  // Empty if it is.
  std::string of(sm::PortIndex index) const {
    const sm::Port& port = now_.subnet()[index];
    if (port.known && port.linked() && port.state() >= PortState::kActive) return "";
    const std::string why = !port.known              ? why_unknown(index)
                            : port.info.link_is_up() ? why_not_active(index)
                                                     : why_down(port);
    return was_cabled(index) ? why + "; it led to " + former_.at(now_.subnet().place(index)) : why;
  }

 private:
  std::string why_unknown(sm::PortIndex port) const {
    return now_.subnet().node_of(port).is_switch() ? "it does not answer" : "it has no link to this subnet";
  }

  static std::string why_down(const sm::Port& port) {
    switch (port.info[wire::PortInfo::kPhysicalState]) {
      case PhysicalState::kDisabled:
        return "it has been disabled; `ibportstate LID PORT enable` undoes that";
      case PhysicalState::kPolling:
      case PhysicalState::kSleep:
        return "no cable, or the far end is off";
      default:
        return "its link does not train; reseat both ends, then replace the cable";
    }
  }

  std::string why_not_active(sm::PortIndex port) const {
    const sm::Subnet& subnet = now_.subnet();
    std::vector<std::string> names{subnet.name(port)};
    if (subnet[port].linked()) names.push_back(subnet.name(subnet[port].peer));
    for (const Problem& problem : now_.problems) {
      const auto is_named = [&](const std::string& name) {
        return problem.text.starts_with(name) || problem.text.find(' ' + name) != std::string::npos;
      };
      if (problem.kind == "sweep" && std::ranges::any_of(names, is_named)) return problem.text;
    }
    if (!subnet[port].linked()) return "the node behind it has been left out; see `ibsmctl problems`";
    return now_.is_observer ? "the master has not activated it"
                            : "it waits for a sweep to activate it; see `ibsmctl problems`";
  }

  const Snapshot& now_;
  std::map<sm::Place, std::string> former_;
};

json::value describe_errors(const sm::PortTally* tally) {
  if (tally == nullptr) return nullptr;
  json::object errors;
  for (std::size_t kind = 0; kind < sm::kPortErrorNames.size(); ++kind) {
    if (const std::uint64_t count = tally->errors().counts.at(kind); count != 0)
      errors[sm::kPortErrorNames.at(kind)] = count;
  }
  return errors;
}

json::object describe_port(const Snapshot& now, sm::PortIndex index, const std::string& reason) {
  const sm::Subnet& subnet = now.subnet();
  const sm::Port& port = subnet[index];
  const sm::PortTally* const tally = now.tally(index);
  const Flow flow = flow_out_of(now, index);
  json::object result = describe_end(subnet, index);
  result.reserve(18);
  result["port_guid"] = port.is_endport() ? json::value(text_of(port.guid)) : json::value();
  result["lid"] = port.is_endport() ? json::value(port.lid.value) : json::value();
  result["system_guid"] = text_of(subnet.node_of(index).info[wire::NodeInfo::kSystemGuid]);
  result["state"] = name_of(port.known ? port.state() : PortState::kNoChange);
  result["physical_state"] = physical_state_name(port);
  result["speed"] =
      port.known && port.info.link_is_up() ? json::value(subnet.speed_text(index)) : json::value();
  result["peer"] = port.linked() ? json::value(describe_end(subnet, port.peer)) : json::value();
  result["reason"] = reason.empty() ? json::value() : json::value(reason);
  result["errors"] = describe_errors(tally);
  result["transmit_gbps"] = or_null(flow.gbps);
  result["receive_gbps"] = or_null(flow.gbps_back);
  result["wait_per_second"] = or_null(flow.wait_per_second);
  return result;
}

bool needs_attention(const Snapshot& now, const Reasons& reasons, sm::PortIndex port) {
  const sm::PortTally* const tally = now.tally(port);
  if (tally != nullptr && (tally->is_congested() || tally->errors().counts != sm::ErrorCounts().counts))
    return true;
  return !reasons.of(port).empty() && (reasons.was_cabled(port) || now.subnet()[port].info.link_is_up());
}

Listing list_ports(const Snapshot& now, const command::Ports& request, const std::stop_token& /*stop*/) {
  const sm::Subnet& subnet = now.subnet();
  const Target target =
      request.node ? find_target(*now.view, *request.node) : Target{in_reading_order(subnet)};
  const Reasons reasons(now);
  Listing ports("ports");
  for (const sm::NodeIndex node : target.nodes) {
    if (request.hosts &&
        (subnet[node].is_switch() || subnet[node].is_router() || subnet[node].is_aggregation_node()))
      continue;
    for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
      const sm::PortIndex port = subnet.port_at(node, number);
      if (target.port.value_or(port) == port && (!request.problems || needs_attention(now, reasons, port)))
        ports.add(describe_port(now, port, reasons.of(port)));
    }
  }
  return ports;
}

json::object list_top(const Snapshot& now, const command::Top& request, const std::stop_token& /*stop*/) {
  constexpr std::uint64_t kUsualCount = 10;
  std::vector<std::pair<sm::PortIndex, Flow>> flows;
  for (sm::PortIndex port; port.value < now.subnet().port_slots(); ++port.value) {
    if (const Flow flow = flow_out_of(now, port); flow.gbps || flow.wait_per_second)
      flows.emplace_back(port, flow);
  }
  const auto highest = [&](std::optional<double> Flow::* figure) {
    std::ranges::stable_sort(flows, std::greater(), [&](const auto& entry) { return entry.second.*figure; });
    json::array listed;
    for (const auto& [port, flow] : flows) {
      if (listed.size() == request.count.value_or(kUsualCount) || (flow.*figure).value_or(0) == 0) break;
      listed.push_back(describe_flow(now, port));
    }
    return listed;
  };
  json::object top{{"measured_ports", flows.size()}};
  top["busiest"] = highest(&Flow::utilisation);
  top["most_congested"] = highest(&Flow::wait_per_second);
  return top;
}

}  // namespace

Running command::Ports::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, list_ports, Effort::kLight);
}

Running command::Top::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, list_top, Effort::kLight);
}

}  // namespace ibsmd::control
