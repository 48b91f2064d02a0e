#include "tests/simulation/chaos/recovery.hpp"

#include "tests/simulation/chaos/violation.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/sim/forwarding.hpp"

namespace ibsmd::chaos {
namespace {

using namespace std::chrono_literals;
using wire::PathRecord;

const Seat& find_only_master(const Site& site) {
  // GUIDs rise with the seats, so the first of equal priority is the best.
  const Seat& best = *std::ranges::max_element(
      site.seats, {}, [](const Seat& seat) { return seat.manager->daemon().config().election.priority; });
  for (const Seat& seat : site.seats) {
    const bool is_best = &seat == &best;
    require(seat.manager->is_in(is_best ? wire::SmState::kMaster : wire::SmState::kStandby), "{} is not {}",
            seat.host, is_best ? "master" : "standby");
  }
  require(best.manager->has_swept(), "the master has ended no sweep");
  return best;
}

void check_fabric(const Site& site, const Seat& master) {
  const support::Judge judge = site.cluster.judge();
  require(judge.endports().size() == site.fabric.nodes().size(), "some nodes have no link");
  require(judge.links_ready());
  require(judge.lids_sound());
  require(judge.one_master());
  require(judge.no_forwarding_loop());
  // Adopted tables may lack routes that start at a switch, other than those to the master's base LID.
  for (const sim::PortRef from : judge.endports()) {
    for (const sim::PortRef to : judge.endports()) {
      const bool is_from_switch = site.fabric.node(from.node).is_switch();
      if (from == to || (is_from_switch && to != master.place)) continue;
      for (Lid lid = site.fabric.port(to).lid(); site.fabric.port(to).owns(lid); lid = lid + 1) {
        const sim::Trace trace = follow_lid(site.fabric.nodes(), from, lid, std::nullopt);
        require(trace.arrived() && trace.end.node == to.node, "{} does not reach LID {}: {}",
                site.fabric.node(from.node).name, lid, trace.drop_reason);
        if (is_from_switch) break;
      }
    }
  }
  const std::shared_ptr<const sm::View> view = master.manager->daemon().manager().view();
  if (view->routes()->engine != "adopted") require(judge.all_reachable());
  const bool are_own = !master.manager->daemon().persistent().route_marks.empty();
  require(!are_own || !routing::find_improvement(*view->routes(), {}), "the routes have not been rebalanced");
  require(judge.no_credit_loop([&](sim::PortRef from, Lid to) {
    const sm::PortIndex source = view->find_endport(site.fabric.port(from).guid).value();
    return view->required_sl(source, view->find_endport(to).value()).value_or(Sl());
  }));
}

// Whether the configuration or a command puts them in one partition, with one as a full member.
bool may_talk(const Site& site, const Seat& master, sim::PortRef one, sim::PortRef other) {
  if (!site.config.partitions.list || one == master.place || other == master.place) return true;
  const daemon::Tenants& tenants = master.manager->daemon().settings().tenancy()->tenants;
  for (const auto& [key, tenant] : tenants.by_key) {
    if (tenants.membership(site.fabric.port(one).guid, key) != nullptr &&
        tenants.membership(site.fabric.port(other).guid, key) != nullptr)
      return true;
  }
  return share_a_partition(*site.config.partitions.list, site.fabric.port(one).guid,
                           site.fabric.port(other).guid);
}

void check_path(Site& site, const Seat& master, sim::PortRef from, sim::PortRef to) {
  const sim::Nodes& nodes = site.fabric.nodes();
  const std::string pair = fmt::format("from {} to {}", nodes[from.node].name, nodes[to.node].name);
  const std::optional<PathRecord> path = support::find_path(site.cluster, from, nodes.port(to).guid);
  require(path.has_value() == may_talk(site, master, from, to), "the SA gives {} path {}", path ? "a" : "no",
          pair);
  if (!path) return;
  const sim::DataHeader header{(*path)[PathRecord::kPKey], (*path)[PathRecord::kSl]};
  const sim::Trace trace = follow_lid(nodes, from, (*path)[PathRecord::kDestinationLid], header);
  require(trace.arrived() && trace.end.node == to.node, "the SA's path {} fails: {}", pair,
          trace.drop_reason);
}

void check_partitions_and_paths(Site& site, const Seat& master) {
  for (const sim::PortRef from : site.hosts) {
    for (const sim::PortRef to : site.hosts) {
      if (from == to) continue;
      const support::Verdict sends = site.cluster.judge().can_send(from, to);
      if (may_talk(site, master, from, to)) {
        require(sends);
      } else {
        require(!sends, "{} can send to {}", site.fabric.node(from.node).name,
                site.fabric.node(to.node).name);
      }
    }
  }
  for (const sim::PortRef from : {master.place, site.hosts[1], site.hosts[2]}) {
    for (const sim::PortRef to : site.cluster.judge().endports()) {
      if (from != to) check_path(site, master, from, to);
    }
  }
}

void check_multicast(Site& site, const Seat& master) {
  const auto check_trees = [&] {
    for (const auto& [mlid, group] : master.manager->daemon().persistent().groups) {
      std::map<sim::PortRef, std::size_t> members;
      for (const sim::PortRef host : site.hosts) {
        if (group.members.contains(site.fabric.port(host).guid)) members[host] = 1;
      }
      for (const auto& [sender, once] : members) {
        support::MulticastDelivery delivery = site.cluster.judge().multicast(sender, mlid);
        require(delivery.loop_free);
        ++delivery.copies[sender];
        require(delivery.copies == members, "group {} does not carry one copy from {} to each other member",
                mlid, site.fabric.node(sender.node).name);
      }
    }
  };
  check_trees();
  Lid mlid;
  for (const sim::PortRef host : {site.hosts[1], site.hosts.back()}) {
    const auto record = support::join(site.cluster, host, support::test_mgid(kGroupsInUse));
    require(record.has_value(), "a join fails");
    mlid = (*record)[wire::McMemberRecord::kMlid];
  }
  site.cluster.run_for(1s);
  check_trees();
  require(site.cluster.judge().multicast(site.hosts[1], mlid).copies.contains(site.hosts.back()),
          "a new group carries nothing");
}

// Corruption may have made a device that lacks its setting look right, until the next audit.
void check_congestion_control(Site& site) {
  const auto is_set = [&](sim::PortRef endport) {
    const auto& held = site.fabric.port(endport).sparse;
    return held && (held->adapter_congestion[wire::CaCongestionSetting::kIsBySl] ||
                    held->switch_congestion[wire::SwitchCongestionSetting::kMarkingRate] != 0);
  };
  if (!site.config.congestion.enabled || site.has_corrupted) return;
  for (const sim::PortRef endport : site.cluster.judge().endports()) {
    require(site.cluster.run_until([&] { return is_set(endport); }, 40s), "{} lacks congestion control",
            site.fabric.node(endport.node).name);
  }
}

void check_silence_and_stop(Site& site, const Seat& master) {
  const std::uint64_t sweeps = master.manager->daemon().sweep_count();
  site.fabric.reset_statistics();
  site.cluster.run_for(2 * site.config.subnet.sweep_interval);
  require(site.fabric.statistics().sets.total() == 0, "Sets go on after the recovery");
  require(master.manager->daemon().sweep_count() == sweeps, "sweeps go on after the recovery");
  require(site.fabric.unrepressed_traps() == 0, "a trap is left unrepressed");
  for (const Seat& seat : site.seats) {
    const daemon::Daemon& daemon = seat.manager->daemon();
    require(site.cluster.run_until([&] { return daemon.pool().in_use() == 1; }, 1s), "{} has lost a buffer",
            seat.host);
  }
  for (const Seat& seat : site.seats)
    require(seat.manager->stop() == 0, "{} does not stop with 0", seat.host);
}

}  // namespace

void check_history(Site& site) {
  // An SM that has missed a new M_Key is not heeded until its file has been read again.
  if (site.has_corrupted || site.may_change_m_key) return;
  site.promises.check(find_only_master(site));
}

void check_recovery(Site& site) {
  const Seat& master = find_only_master(site);
  require(master.manager->problems().empty(), "problems remain:\n{}", master.manager->problems());
  check_fabric(site, master);
  check_partitions_and_paths(site, master);
  site.cloud.check_guests_are_served(master.manager->daemon().settings().tenancy()->tenants);
  check_multicast(site, master);
  check_congestion_control(site);
  check_silence_and_stop(site, master);
}

}  // namespace ibsmd::chaos
