// drain and undrain.

#include <fmt/format.h>

#include "daemon/control/outage.hpp"
#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

constexpr std::size_t kMostHostsNamed = 3;

std::vector<sm::PortIndex> hosts_behind(const sm::View& view, const Part& part, Places lost) {
  const routing::Graph& graph = *view.routes()->graph;
  const Hosts before = present_hosts(view, remainder(graph, lost, std::nullopt));
  lost.insert(part.ends.begin(), part.ends.end());
  return hosts_missing(view.subnet(), before, hosts_left(view, remainder(graph, lost, std::nullopt), lost));
}

bool is_switch_or_trunk(const sm::Subnet& subnet, sm::Place place) {
  const sm::PortIndex port = subnet.find_port(place).value();
  return subnet.node_of(port).is_switch() &&
         (place.port == 0 || subnet.node_of(subnet[port].peer).is_switch());
}

// Nothing drained may be the last way to a host, since routes would go on using it.
void check_drain(const Snapshot& now, const Part& part) {
  std::vector<sm::PortIndex> cut_off = hosts_behind(*now.view, part, now.drained);
  // A fault may have left hosts with only drained ways, and those the first look takes as lost already.
  if (cut_off.empty() && !now.drained.empty()) cut_off = hosts_behind(*now.view, part, {});
  if (cut_off.empty()) {
    if (is_switch_or_trunk(now.subnet(), part.place)) return;
    throw Refusal("{} cannot be drained; give a switch, or a cable between switches", part.name);
  }
  std::vector<std::string> names;
  for (const sm::PortIndex port : std::span(cut_off).first(std::min(cut_off.size(), kMostHostsNamed)))
    names.push_back(now.subnet().name(port));
  throw Refusal(
      "draining {} would cut off {}{}; {}", part.name, fmt::join(names, ", "),
      cut_off.size() > names.size() ? fmt::format(" and {} more", cut_off.size() - names.size()) : "",
      now.drained.empty() ? "nothing was changed"
                          : "nothing was changed, and `ibsmctl status` lists what is drained already");
}

Part add_drain(const Snapshot& now, const std::string& target, Places& drained) {
  Part part = find_part(*now.view, target);
  check_drain(now, part);
  const auto is_other_end = [&](sm::Place end) { return part.place.port != 0 && drained.contains(end); };
  if (std::ranges::none_of(part.ends, is_other_end)) drained.insert(part.place);
  return part;
}

Part remove_drain(const Snapshot& now, const std::string& target, Places& drained) {
  // By the name that status gives it, which serves even if the switch or its port has gone.
  for (const sm::Place place : now.drained) {
    if (now.subnet().find_port(place) || name_of(now.subnet(), place) != target) continue;
    drained.erase(place);
    return {target, place};
  }
  Part part = part_at(now.subnet(), find_target(*now.view, target));
  const auto is_meant = [&](sm::Place place) {
    return part.place.port == 0 ? place == part.place : part.ends.contains(place);
  };
  if (std::erase_if(drained, is_meant) == 0)
    throw Refusal("{} is not drained; `ibsmctl status` lists what is", part.name);
  return part;
}

using DrainEdit = Part (*)(const Snapshot&, const std::string&, Places&);

vendor::Task<Reply> change_drains(Controller& controller, std::string target, std::string_view kind,
                                  DrainEdit edit) {
  daemon::Daemon& daemon = controller.daemon();
  const Snapshot before(controller);
  Places drained = before.drained;
  Part part;
  const auto decide = [&](const std::stop_token&) {
    part = edit(before, target, drained);
    return Reply();
  };
  vendor::Task<Reply> decision = controller.beside_reactor(decide);
  if (const Reply refusal = co_await decision; refusal.is_refusal) co_return refusal;
  if (daemon.is_stopping()) co_return failure("ibsmd is stopping, and nothing was changed");
  // Two drains that are each harmless may not be so together.
  if (daemon.manager().state() != wire::SmState::kMaster || daemon.persistent().drained != before.drained)
    co_return failure("another drain or a handover came in between, and nothing was changed; try again");

  controller.announce(kind, fmt::format("{}ed {}", kind, part.name));
  vendor::Task<> storing = daemon.set_drained(drained);
  const std::optional<Reply> refusal =
      co_await demand_sweep(controller, sm::SubnetManager::Demand::kProgramming);
  json::object result;
  if (!refusal) result["sweep"] = describe_last_sweep(controller);
  const std::shared_ptr<const sm::View> view = daemon.manager().view();
  co_await storing;
  if (refusal) co_return *refusal;
  // A master that has begun afresh meanwhile may have found no routes.
  if (!view) co_return failure("the change is kept, but no routes are programmed; see `ibsmctl problems`");

  result["target"] = part.name;
  const auto count = [&](const std::stop_token& stop) {
    const std::uint64_t routes = Loads(*view, stop).at(part.place);
    if (routes != 0 && edit == add_drain) {
      throw Refusal(
          "{} is marked as drained, but {} routes between hosts still use it; see `ibsmctl problems`",
          part.name, routes);
    }
    result["routes"] = routes;
    return success(result);
  };
  vendor::Task<Reply> counting = controller.beside_reactor(count, Effort::kHeavy);
  co_return co_await counting;
}

}  // namespace

Running command::Drain::run(Controller& controller) const {
  return change_drains(controller, target, "drain", add_drain);
}

Running command::Undrain::run(Controller& controller) const {
  return change_drains(controller, target, "undrain", remove_drain);
}

}  // namespace ibsmd::control
