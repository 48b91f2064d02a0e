#include <ranges>

#include "daemon/control/flow.hpp"
#include "daemon/control/naming.hpp"
#include "daemon/control/queries/job.hpp"
#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

constexpr std::size_t kMostCauses = 1000;
constexpr std::size_t kMostSharedLinks = 20;
constexpr std::size_t kMostRecentEvents = 50;
constexpr std::chrono::hours kRecent{1};

std::set<Guid> adapters_named(const sm::View& view, const sm::Baseline& baseline,
                              const std::set<std::string>& hosts) {
  const sm::Subnet& subnet = view.subnet();
  const sm::Names present(subnet);
  text::NameIndex absent;
  for (std::size_t at = 0; at < baseline.wiring.nodes.size(); ++at) {
    const sm::Wiring::Node& node = baseline.wiring.nodes[at];
    if (!node.is_switch && !subnet.find_node(node.guid)) absent.add(at, node.name, node.name, false);
  }
  std::set<Guid> adapters;
  std::vector<std::string> unknown;
  for (const std::string& host : hosts) {
    const Target target = find_node(view, present, host).value_or(Target());
    const std::vector<std::size_t> gone = absent.find(host);
    if (target.nodes.empty() && gone.empty()) unknown.push_back(host);
    for (const std::size_t at : gone) adapters.insert(baseline.wiring.nodes[at].guid);
    for (const sm::NodeIndex node : target.nodes) {
      if (subnet[node].is_switch()) throw Refusal("{} is a switch; give the job's hosts", subnet.name(node));
      adapters.insert(subnet[node].guid());
    }
  }
  if (!unknown.empty())
    throw Refusal("the fabric has never had {}; see `ibsmctl nodes --hosts`", text::first_few(unknown));
  return adapters;
}

json::array shared_links(const Snapshot& now, const JobFootprint& job) {
  std::vector<sm::PortIndex> ports;
  for (sm::PortIndex port; port.value < now.subnet().port_slots(); ++port.value) {
    if (now.subnet().is_trunk(port) && job.loads.leaving(port) > 1) ports.push_back(port);
  }
  std::ranges::stable_sort(ports, std::greater(),
                           [&](sm::PortIndex port) { return job.loads.leaving(port); });
  json::array links;
  for (const sm::PortIndex port : std::span(ports).first(std::min(ports.size(), kMostSharedLinks))) {
    json::object link = describe_flow(now, port);
    link["routes"] = job.loads.leaving(port);
    links.push_back(std::move(link));
  }
  return links;
}

// Those of the job's hosts, and of the cables between the switches that it uses and other switches.
json::array recent_events(const Snapshot& now, const JobFootprint& job,
                          const std::vector<daemon::Event>& events) {
  const sm::Subnet& subnet = now.subnet();
  std::set<Guid> switches;
  for (sm::PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (job.loads.leaving(port) != 0) switches.insert(subnet.node_of(port).guid());
  }
  const auto is_ours = [&](Guid node) { return job.adapters.contains(node); };
  const auto is_used = [&](Guid node) { return switches.contains(node); };
  const auto is_host = [&](Guid guid) {
    const auto node = subnet.find_node(guid);
    return node && !subnet[*node].is_switch();
  };
  json::array listed;
  for (const daemon::Event& event : events | std::views::reverse) {
    if (now.time - event.time > kRecent || listed.size() == kMostRecentEvents) break;
    if (std::ranges::any_of(event.nodes, is_ours) ||
        (std::ranges::any_of(event.nodes, is_used) && std::ranges::none_of(event.nodes, is_host)))
      listed.insert(listed.begin(), describe(event));
  }
  return listed;
}

json::object diagnose(const Snapshot& now, std::string_view hostlist,
                      const std::vector<daemon::Event>& events, const std::stop_token& stop) {
  const sm::Baseline baseline = now.baseline.decode();
  const JobFootprint job = JobFootprint::of(now, baseline, hostlist, stop);
  json::array causes;
  for (const Cause& cause : find_causes(now, baseline, job)) {
    if (causes.size() < kMostCauses) causes.push_back(describe(cause.problem));
  }
  json::array host_links;
  std::size_t measured = 0;
  for (const sm::PortIndex port : job.ports) {
    host_links.push_back(describe_flow(now, port));
    measured += flow_out_of(now, port).wait_per_second ? 1 : 0;
  }
  json::object result{{"hosts", job.servers}, {"measured_ports", measured}};
  result["causes"] = std::move(causes);
  result["host_links"] = std::move(host_links);
  result["shared_links"] = shared_links(now, job);
  result["events"] = recent_events(now, job, events);
  return result;
}

}  // namespace

JobFootprint JobFootprint::of(const Snapshot& now, const sm::Baseline& baseline, std::string_view hostlist,
                              const std::stop_token& stop) {
  const sm::Subnet& subnet = now.subnet();
  const std::vector<std::string> listed = expand_hosts(hostlist);
  const std::set<std::string> hosts(listed.begin(), listed.end());
  const std::set<Guid> adapters = adapters_named(*now.view, baseline, hosts);
  std::vector<sm::PortIndex> ports = subnet.endports();
  std::erase_if(ports, [&](sm::PortIndex port) {
    return !subnet[port].linked() || !adapters.contains(subnet.node_of(port).guid());
  });
  Hosts ends = present_hosts(*now.view, *now.view->routes()->graph);
  std::erase_if(ends, [&](const routing::Endpoint& end) {
    return !adapters.contains(subnet.node_of(*subnet.find_endport(end.guid)).guid());
  });
  return {hosts.size(), adapters, std::move(ports), Loads(*now.view, ends, stop)};
}

Running command::Diagnose::run(Controller& controller) const {
  return controller.beside_reactor(
      [now = Snapshot(controller), list = hosts, events = controller.journal().events().after(0)](
          const std::stop_token& stop) { return success(diagnose(now, list, events, stop)); },
      Effort::kHeavy);
}

}  // namespace ibsmd::control
