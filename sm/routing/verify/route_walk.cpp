#include "sm/routing/verify/route_walk.hpp"

#include <fmt/format.h>

#include "sm/routing/verify/credit_loop.hpp"
#include "sm/routing/verify/exits.hpp"

namespace ibsmd::routing {
namespace {

using Kind = Verdict::Kind;

class RouteWalk {
 public:
  RouteWalk(const Routes& routes, const Scope& scope)
      : routes_(routes),
        switches_(routes.graph->switches),
        scope_(scope),
        exits_(exits_by_lid(*routes.graph)),
        has_hosts_(switches_.size()),
        arrives_(switches_.size()),
        turns_(routes.vls, no_turns(*routes.graph)),
        counted_(routes.vls, std::vector<std::size_t>(switches_.size())) {
    for (const Exit& exit : exits_) {
      if (exit.is_host) has_hosts_[exit.at] = true;
    }
    if (scope.manager.value < exits_.size()) manager_switch_ = exits_[scope.manager.value].at;
  }

  Verdict run(const std::stop_token& stop) {
    for (std::size_t lid = 1; lid < exits_.size(); ++lid) {
      if (stop.stop_requested()) return {Kind::kStopped, "stopped"};
      if (exits_[lid].at == kNoSwitch) continue;
      if (Verdict verdict = check_lid(lid); !verdict.is_sound()) return verdict;
    }
    if (turns_.size() == 1) return judge_turns(*routes_.graph, std::move(turns_[0]));
    for (std::size_t vl = 0; vl < turns_.size(); ++vl) {
      if (const auto cycle = find_credit_loop(*routes_.graph, turns_[vl])) {
        return {Kind::kCreditLoop, fmt::format("credit loop on VL {}: {}", vl, *cycle)};
      }
    }
    return {.turns = std::make_shared<const Turns>(std::move(turns_[0]))};
  }

 private:
  PortNumber port_at(SwitchIndex at, std::size_t lid) const { return (*routes_.tables[at])[lid]; }

  Verdict check_lid(std::size_t lid) {
    const bool needed_by_all =
        scope_.all_traffic ||
        (manager_switch_ == kNoSwitch ? exits_[lid].is_host : lid == scope_.manager.value);
    for (SwitchIndex source = 0; source < switches_.size(); ++source) {
      if (needed_by_all || has_hosts_[source] || source == manager_switch_) {
        if (Verdict verdict = follow(source, lid); !verdict.is_sound()) return verdict;
      }
      // A stray packet need not arrive, but it holds buffers for as far as it gets.
      const bool carries_hosts = has_hosts_[source] || switches_[source].has_strays;
      if (!scope_.all_traffic && !(carries_hosts && exits_[lid].is_host)) continue;
      if (Verdict verdict = count_turns(source, lid); !verdict.is_sound()) return verdict;
    }
    return {};
  }

  Verdict follow(SwitchIndex source, std::size_t lid) {
    path_.clear();
    for (SwitchIndex at = source; arrives_[at] != lid;) {
      path_.push_back(at);
      const PortNumber port = port_at(at, lid);
      if (at == exits_[lid].at && port == exits_[lid].port) break;
      const SwitchIndex next = trunk_at(switches_[at], port).peer;
      if (next == kNoSwitch) return dead_end(at, lid);
      if (path_.size() > switches_.size()) return forwarding_loop(at, lid);
      at = next;
    }
    for (const SwitchIndex at : path_) arrives_[at] = lid;
    return {};
  }

  Verdict count_turns(SwitchIndex source, std::size_t lid) {
    const std::size_t vl = routes_.service_level(source, exits_[lid].at).value;
    if (vl >= turns_.size() || routes_.service_level(exits_[lid].at, source).value != vl) {
      return {Kind::kBadVl, fmt::format("{} and {} have no common service level", name_of(switches_[source]),
                                        name_of(switches_[exits_[lid].at]))};
    }
    for (SwitchIndex at = source; at != exits_[lid].at && counted_[vl][at] != lid;) {
      counted_[vl][at] = lid;
      const PortNumber port = port_at(at, lid);
      const Trunk trunk = trunk_at(switches_[at], port);
      if (trunk.peer == kNoSwitch) break;
      if (vl > 0 && vl >= trunk.vls) {
        return {Kind::kBadVl, fmt::format("{} port {} lacks VL {}", name_of(switches_[at]), port, vl)};
      }
      insert(turns_[vl][at][port], port_at(trunk.peer, lid));
      at = trunk.peer;
    }
    return {};
  }

  Verdict dead_end(SwitchIndex at, std::size_t lid) const {
    const PortNumber port = port_at(at, lid);
    const std::string name = name_of(switches_[at]);
    return {Kind::kUnreachable,
            port == kNoRoute
                ? fmt::format("{} has no route to LID {}", name, lid)
                : fmt::format("{} sends LID {} to port {}, which does not lead there", name, lid, port)};
  }

  Verdict forwarding_loop(SwitchIndex start, std::size_t lid) const {
    std::string text = fmt::format("forwarding loop for LID {}: ", lid);
    SwitchIndex at = start;
    do {
      text += fmt::format("{} port {} -> ", name_of(switches_[at]), port_at(at, lid));
      at = switches_[at].trunks[port_at(at, lid)].peer;
    } while (at != start);
    return {Kind::kForwardingLoop, text + name_of(switches_[start])};
  }

  const Routes& routes_;
  const std::vector<Switch>& switches_;
  Scope scope_;
  std::vector<Exit> exits_;
  std::vector<bool> has_hosts_;
  SwitchIndex manager_switch_ = kNoSwitch;
  std::vector<SwitchIndex> path_;
  std::vector<std::size_t> arrives_;               // by switch: the last LID known to arrive from it
  std::vector<Turns> turns_;                       // by VL
  std::vector<std::vector<std::size_t>> counted_;  // by VL and switch: the last LID whose turns are in
};

}  // namespace

Verdict walk_routes(const Routes& routes, const Scope& scope, const std::stop_token& stop) {
  return RouteWalk(routes, scope).run(stop);
}

}  // namespace ibsmd::routing
