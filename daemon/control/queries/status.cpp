// status and problems: what any SM can say, master or not.

#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"
#include "daemon/version/version.hpp"
#include "sm/election/rules.hpp"
#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::control {
namespace {

using wire::SmInfo;
using wire::SmState;

json::array describe_peers(const sm::SubnetManager& manager) {
  json::array peers;
  const std::vector<SmInfo> managers = manager.managers();
  for (const SmInfo& peer : std::span(managers).subspan(1)) {
    // A standby keeps in touch with the master alone.
    if (manager.state() == SmState::kStandby && peer[SmInfo::kState] != SmState::kMaster) continue;
    peers.push_back(json::object{{"name", manager.name_of_manager(peer[SmInfo::kGuid])},
                                 {"port_guid", text_of(peer[SmInfo::kGuid])},
                                 {"role", sm::name_of(peer[SmInfo::kState])},
                                 {"priority", peer[SmInfo::kPriority]}});
  }
  return peers;
}

json::object describe_routes(const sm::SubnetManager& manager, const routing::Routes& routes) {
  using Kind = routing::Verdict::Kind;
  const bool may_deadlock = routes.repair_state && !routes.repair_state->turns && routes.vls == 1;
  const Kind verdict = manager.verdict() ? manager.verdict()->kind
                       : may_deadlock    ? Kind::kCreditLoop
                                         : Kind::kSound;
  json::object adaptive{{"on", 0}, {"may_be_on", 0}};
  for (const sm::AdaptiveSwitch& found : manager.adaptive_switches())
    ++adaptive[found.state == sm::AdaptiveRouting::kOn ? "on" : "may_be_on"].get_int64();
  return {{"engine", routes.engine},
          {"topology", routes.topology},
          {"lanes", routes.vls},
          {"whole", verdict == Kind::kSound || verdict == Kind::kCreditLoop},
          {"deadlock_free", verdict == Kind::kSound},
          {"adaptive_switches", std::move(adaptive)}};
}

json::object describe_mirror(daemon::Daemon& daemon) {
  json::object result{{"lag_seconds", nullptr}, {"config_differs", !daemon.settings().differences().empty()}};
  if (const auto last = daemon.continuity().mirror().last_success())
    result["lag_seconds"] = in_seconds(daemon.reactor().now() - *last);
  return result;
}

std::string_view role_of(const daemon::Daemon& daemon) {
  return daemon.is_observer() ? "observer" : sm::name_of(daemon.manager().state());
}

}  // namespace

json::object describe(const Problem& problem) {
  json::array ends;
  for (const sm::Place end : problem.ends)
    ends.push_back(json::object{{"guid", text_of(end.node)}, {"port", end.port}});
  return {{"kind", problem.kind},
          {"text", problem.text},
          {"remedy", problem.remedy},
          {"ends", std::move(ends)},
          {"since", problem.since ? json::value(time_text(*problem.since)) : json::value()},
          {"lost_gbps", static_cast<double>(problem.lost_mbps) / 1000}};
}

json::object describe_size(const sm::Subnet& subnet) {
  std::size_t cable_ends = 0;
  std::size_t hosts = 0;
  std::size_t aggregation_nodes = 0;
  for (sm::PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (!subnet[port].linked()) continue;
    ++cable_ends;
    if (subnet[port].is_endport()) ++hosts;
    if (subnet.node_of(port).is_aggregation_node()) ++aggregation_nodes;
  }
  return {{"host_ports", hosts},
          {"switches", subnet.switches().size()},
          {"links", cable_ends / 2},
          {"aggregation_nodes", aggregation_nodes}};
}

json::object describe_last_sweep(Controller& controller) {
  const sm::SweepReport& report = controller.daemon().last_sweep().value();
  return {{"time", time_text(controller.journal().last_sweep_time())},
          {"seconds", in_seconds(report.duration)},
          {"smps", report.smps},
          {"table_blocks", report.table_blocks},
          {"problem_count", report.problems.size()}};
}

Running command::Status::run(Controller& controller) const {
  daemon::Daemon& daemon = controller.daemon();
  const sm::SubnetManager& manager = daemon.manager();
  const Guid guid = manager.sm_info()[SmInfo::kGuid];
  const std::size_t problems = find_problems(controller.daemon()).size();
  json::object status{{"role", role_of(daemon)},
                      {"health", !daemon.is_ready() ? "starting"
                                 : problems == 0    ? "ok"
                                                    : "degraded"},
                      {"problem_count", problems},
                      {"name", manager.name_of_manager(guid)},
                      {"port_guid", text_of(guid)},
                      {"priority", daemon.config().election.priority},
                      {"version", version()},
                      {"commit", commit().empty() ? json::value() : json::value(commit())},
                      {"uptime_seconds", in_seconds(daemon.reactor().now() - controller.journal().started())},
                      {"settings", describe_version(daemon.settings().settings())},
                      {"peers", describe_peers(manager)},
                      {"last_change", describe(controller.journal().events().last())}};
  for (const char* const name : {"subnet", "routes", "virtual_ports", "drained", "last_sweep", "mirror"})
    status[name] = nullptr;
  if (const auto view = manager.view(); view && daemon.sees_fabric()) {
    status["subnet"] = describe_size(view->subnet());
    status["routes"] = describe_routes(manager, *view->routes());
    status["virtual_ports"] = {
        {"enabled", daemon.config().subnet.virtual_ports == config::VirtualPorts::kExperimental},
        {"capable_ports", manager.ports_with_virtualization()},
        {"count", view->virtual_endports().size()}};
    json::array& drained = status["drained"].emplace_array();
    for (const sm::Place place : daemon.persistent().drained)
      drained.emplace_back(name_of(view->subnet(), place));
  }
  if (daemon.last_sweep()) status["last_sweep"] = describe_last_sweep(controller);
  if (manager.state() == SmState::kStandby) status["mirror"] = describe_mirror(daemon);
  co_return success(std::move(status));
}

Running command::Problems::run(Controller& controller) const {
  const std::string_view role = role_of(controller.daemon());
  return controller.beside_reactor(
      [role, problems = find_problems(controller.daemon())](const std::stop_token&) {
        json::array listed;
        for (const Problem& problem : problems) listed.push_back(describe(problem));
        return success({{"role", role}, {"problem_count", problems.size()}, {"problems", std::move(listed)}});
      });
}

}  // namespace ibsmd::control
