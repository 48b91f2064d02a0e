#include "daemon/http/metrics_page.hpp"

#include "daemon/daemon.hpp"
#include "daemon/problems.hpp"
#include "daemon/version/version.hpp"

// Dashboards and alerts depend on these names and labels: add to them, but never change one.
namespace ibsmd::daemon {
namespace {

constexpr std::size_t kMetricsPieceSize = std::size_t{64} << 10;

std::uint64_t one_if(bool condition) { return condition ? 1 : 0; }

void write_role_metrics(Exposition& out, const Daemon& daemon) {
  constexpr std::array<std::pair<wire::SmState, std::string_view>, 4> kRoles{
      {{wire::SmState::kNotActive, "not_active"},
       {wire::SmState::kDiscovering, "discovering"},
       {wire::SmState::kStandby, "standby"},
       {wire::SmState::kMaster, "master"}}};
  out.gauge("build_info", "The version of ibsmd, as a label.").sample(1, {{"version", version()}});
  out.gauge("role", "1 for the role that this subnet manager has.");
  for (const auto& [state, name] : kRoles)
    out.sample(one_if(daemon.manager().state() == state), {{"role", name}});
  out.gauge("priority", "The priority in elections.").sample(daemon.config().election.priority);
  out.counter("master_terms_total", "Times that it has become master.")
      .sample(daemon.statistics().terms_as_master);
  out.gauge("local_link_up", "0 while the local port waits for a link.")
      .sample(one_if(!daemon.is_waiting_for_link()));
  out.gauge("state_write_failing", "1 while the state cannot be stored.")
      .sample(one_if(!daemon.continuity().storage_error().empty()));
  out.gauge("observer", "1 if it only reads the fabric.").sample(one_if(daemon.is_observer()));
  out.gauge("problems", "All that `ibsmctl problems` lists.").sample(find_problems(daemon).size());
  out.counter("log_dropped_lines_total", "Lines that the log could not take.")
      .sample(daemon.dropped_log_lines());
}

// Only a master knows these, and a standby's zeros would spoil sums and alerts.
void write_subnet_metrics(Exposition& out, const Daemon& daemon, const sm::SweepReport& sweep,
                          const CablingReport& cabling) {
  const std::vector<wire::SmInfo> managers = daemon.manager().managers();
  out.gauge("subnet_up", "1 if the last sweep left no problem.").sample(one_if(sweep.problems.empty()));
  out.gauge("subnet_problems", "Problems that the last sweep left.").sample(sweep.problems.size());
  out.gauge("host_ports", "Ports of adapters and routers in the subnet.").sample(sweep.hosts);
  out.gauge("switches", "Switches in the subnet.").sample(sweep.switches);
  out.gauge("other_managers", "Other subnet managers in the subnet.").sample(managers.size() - 1);
  out.gauge("multicast_groups", "Multicast groups.").sample(daemon.persistent().groups.size());
  out.gauge("drained", "Cables and switches that are drained.").sample(daemon.persistent().drained.size());
  out.gauge("links_held_down", "Cables that routes avoid for their faults.")
      .sample(daemon.health().held_down_count());
  out.gauge("link_problems", "Cables that have a problem now.");
  for (std::size_t kind = 0; kind < sm::LinkProblem::kKindNames.size(); ++kind) {
    const auto which = static_cast<sm::LinkProblem::Kind>(kind);
    out.sample(
        daemon.health().count(which) + std::ranges::count(cabling.odd_links, which, &sm::LinkProblem::kind),
        {{"kind", sm::LinkProblem::kKindNames[kind]}});
  }
  out.gauge("link_problem_info", "A cable that has a problem now, by both of its ends.");
  for (const sm::LinkProblem& problem : find_link_problems(daemon)) {
    // Descriptions need not be unique, but series must be.
    const sm::Place place = problem.one.place;
    out.sample(1, {{"kind", problem.kind_name()},
                   {"end", problem.one.name},
                   {"other_end", problem.other.name},
                   {"node_guid", fmt::format("{}", place.node)},
                   {"port", fmt::to_string(place.port)}});
  }
}

void write_cabling_metrics(Exposition& out, const CablingReport::Totals& totals) {
  out.gauge("missing_switches", "Switches that are expected and gone.").sample(totals.missing_switches);
  out.gauge("missing_links", "Cables between switches that are expected and gone.")
      .sample(totals.missing_trunks);
  out.gauge("missing_bits_per_second", "The bandwidth of those cables.")
      .sample(totals.missing_mbps * 1'000'000);
  out.gauge("absent_host_ports", "Host ports that are expected and gone.").sample(totals.absent_host_ports);
  out.gauge("miscabled_links", "Swapped, moved and unplanned cables.").sample(totals.miscabled);
}

void write_sweep_metrics(Exposition& out, const SweepStatistics& totals) {
  out.histogram("sweep_duration_seconds", "Sweeps that had something to program.", totals.sweeps);
  out.histogram("repair_duration_seconds", "Sweeps that routed round a lost cable.", totals.repairs);
  out.counter("table_blocks_sent_total", "Blocks of unicast forwarding tables sent.")
      .sample(totals.table_blocks);
  out.counter("link_changes_total", "Cables seen to go down or come up.")
      .sample(totals.cables_lost, {{"to", "down"}})
      .sample(totals.cables_gained, {{"to", "up"}});
  out.counter("traps_total", "Traps received as master.").sample(totals.traps);
}

void write_mad_metrics(Exposition& out, const Daemon& daemon) {
  const vendor::Vl15Queue::Counters& smps = daemon.smps().counters();
  out.counter("smps_total", "Subnet management packets sent.")
      .sample(smps.gets, {{"method", "get"}})
      .sample(smps.sets, {{"method", "set"}});
  out.counter("smp_retries_total", "Subnet management packets sent again.").sample(smps.resent);
  out.counter("smp_failures_total", "Subnet management packets that failed for good.").sample(smps.failed);
  out.counter("mads_ignored_total", "Management datagrams that were read and not used.")
      .sample(daemon.dispatcher().counters().dropped_for_lack_of_buffers, {{"reason", "no_buffer"}})
      .sample(smps.stray_replies, {{"reason", "stray_reply"}})
      .sample(daemon.dispatcher().counters().unclaimed, {{"reason", "unsupported"}});
}

void write_sa_metrics(Exposition& out, const sa::Counters& sa) {
  out.counter("sa_requests_total", "Requests to the subnet administrator.").sample(sa.requests);
  out.counter("sa_replies_total", "Replies of the subnet administrator.")
      .sample(sa.answered - sa.refused, {{"status", "ok"}})
      .sample(sa.refused, {{"status", "error"}});
  out.counter("sa_dropped_requests_total", "Requests that got no reply.")
      .sample(sa.dropped_duplicate, {{"reason", "duplicate"}})
      .sample(sa.dropped_malformed, {{"reason", "malformed"}})
      .sample(sa.dropped_not_master, {{"reason", "not_master"}})
      .sample(sa.dropped_overload, {{"reason", "overload"}})
      .sample(sa.replies_unsent, {{"reason", "send_failed"}})
      .sample(sa.dropped_unknown_sender, {{"reason", "unknown_sender"}})
      .sample(sa.dropped_wrong_key, {{"reason", "wrong_key"}});
  out.counter("sa_reports_total", "Event reports to subscribers.")
      .sample(sa.reports_delivered, {{"outcome", "delivered"}})
      .sample(sa.reports_lost, {{"outcome", "lost"}});
  out.histogram("sa_request_duration_seconds", "From reading a request to sending its reply.", sa.latency);
}

void write_poller_metrics(Exposition& out, const sm::CounterPoller::Counters& poller) {
  out.counter("health_poll_rounds_total", "Rounds of reading every port's counters.").sample(poller.rounds);
  out.counter("health_readings_total", "Readings of a port's error counters.").sample(poller.readings);
  out.counter("health_request_failures_total", "Requests for counters that failed.").sample(poller.failures);
  out.counter("health_resets_total", "Resets of a port's nearly full counters.").sample(poller.resets);
  out.counter("transmit_bytes_total", "Bytes that all ports have sent.").sample(poller.transmitted_bytes);
  out.counter("transmit_wait_ticks_total", "Ticks in which ports had data and could not send it.")
      .sample(poller.wait_ticks);
  out.counter("link_errors_total", "What the error counters of all ports have counted.");
  for (std::size_t kind = 0; kind < sm::kPortErrorNames.size(); ++kind)
    out.sample(poller.errors.counts[kind], {{"kind", sm::kPortErrorNames[kind]}});
}

template <std::uint64_t sm::Traffic::* Count>
std::optional<std::uint64_t> traffic_of(const sm::PortTally& tally) {
  return tally.traffic() ? std::optional(*tally.traffic().*Count) : std::nullopt;
}

struct PortFamily {
  std::string_view name;
  std::string_view help;
  std::optional<std::uint64_t> (*value)(const sm::PortTally&);  // null for the errors
};

constexpr std::array<PortFamily, 6> kPortFamilies{{
    {"port_errors_total", "What a port's error counters have counted.", nullptr},
    {"port_transmit_bytes_total", "Bytes that a port has sent.", traffic_of<&sm::Traffic::transmitted_bytes>},
    {"port_receive_bytes_total", "Bytes that a port has received.", traffic_of<&sm::Traffic::received_bytes>},
    {"port_transmit_packets_total", "Packets that a port has sent.",
     traffic_of<&sm::Traffic::transmitted_packets>},
    {"port_receive_packets_total", "Packets that a port has received.",
     traffic_of<&sm::Traffic::received_packets>},
    {"port_transmit_wait_ticks_total", "Ticks in which a port had data and could not send it.",
     [](const sm::PortTally& tally) { return tally.wait_ticks(); }},
}};

void write_port_metrics(Exposition& out, const PortFamily& family, sm::Place place, const std::string& node,
                        const sm::PortTally& tally) {
  const std::string guid = fmt::format("{}", place.node);
  const std::string port = fmt::to_string(place.port);
  if (family.value == nullptr) {
    for (std::size_t kind = 0; kind < sm::kPortErrorNames.size(); ++kind) {
      out.sample(tally.errors().counts[kind],
                 {{"node", node}, {"node_guid", guid}, {"port", port}, {"kind", sm::kPortErrorNames[kind]}});
    }
  } else if (const std::optional<std::uint64_t> value = family.value(tally)) {
    out.sample(*value, {{"node", node}, {"node_guid", guid}, {"port", port}});
  }
}

}  // namespace

MetricsPage::MetricsPage(const Daemon& daemon) : daemon_(daemon) {
  write_role_metrics(out_, daemon);
  const std::shared_ptr<const CablingReport>& cabling = daemon.cabling().report();
  const CablingReport nothing;
  if (daemon.last_sweep())
    write_subnet_metrics(out_, daemon, *daemon.last_sweep(), cabling ? *cabling : nothing);
  if (cabling) write_cabling_metrics(out_, cabling->totals);
  write_sweep_metrics(out_, daemon.statistics());
  write_mad_metrics(out_, daemon);
  write_sa_metrics(out_, daemon.sa_counters());
  write_poller_metrics(out_, daemon.health().poller().counters());
  if (daemon.config().metrics.per_port && daemon.last_sweep()) view_ = daemon.manager().view();
}

std::string MetricsPage::operator()() {
  // Ports without counters fill no piece, so each family ends one: that bounds the ports looked at.
  while (view_ && family_ < kPortFamilies.size() && out_.size() == 0) write_some_ports();
  return out_.take();
}

void MetricsPage::write_some_ports() {
  const PortFamily& family = kPortFamilies[family_];
  const sm::Subnet& subnet = view_->subnet();
  if (next_port_ == 0) out_.counter(family.name, family.help);
  do {
    const sm::PortIndex index(next_port_++);
    const sm::Port& port = subnet[index];
    if (!port.linked() || !subnet[port.node].present) continue;
    const sm::Place place{subnet[port.node].guid(), port.number};
    if (const sm::PortTally* const tally = daemon_.health().poller().tally(place))
      write_port_metrics(out_, family, place, subnet.name(port.node), *tally);
  } while (next_port_ < subnet.port_slots() && out_.size() < kMetricsPieceSize);
  if (next_port_ < subnet.port_slots()) return;
  next_port_ = 0;
  ++family_;
}

}  // namespace ibsmd::daemon
