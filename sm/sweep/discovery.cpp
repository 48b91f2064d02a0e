// Which nodes a discovery visits, and in what order. What it asks them is in discovery_reads.cpp.

#include "sm/sweep/discovery.hpp"

namespace ibsmd::sm {
namespace {

// A fabric that never holds still must not keep the later phases waiting for ever.
constexpr std::size_t kWavesThatTakeNewTraps = 32;
constexpr std::size_t kMostWaves = 4096;

}  // namespace

vendor::Task<> Discovery::run() {
  subnet_.reuse_free_slots();
  if (subnet_.local_port() == kNoPort) co_await meet_local_node();
  if (subnet_.local_port() == kNoPort) co_return;
  visit_to(subnet_[subnet_.local_port()].node).poll = true;
  retry(context_.problems.retry_due());

  const auto pay_visit = [this](const Visit& visit) { return pay(visit); };
  for (; wave_ < kMostWaves; ++wave_) {
    if (wave_ < kWavesThatTakeNewTraps) take_dirty_set();
    if (visits_.empty()) cabling_.judge_one_sided_cables();
    for (const PortIndex port : cabling_.take_ports_to_read()) suspect(port);
    if (visits_.empty()) {
      // The cause of a failure may lie on the way to it, so that is read again too.
      polled_.clear();
      retry(context_.problems.retry_doubts(Problems::Stage::kDiscovery));
    }
    if (visits_.empty()) co_return;

    plan_visits_on_the_way();
    co_await context_.across_devices(take_nearest_visits(), pay_visit);
    cabling_.settle();
    std::erase_if(visits_, [this](const auto& entry) { return !subnet_[entry.first].present; });
    for (const PortIndex port : cabling_.take_ports_to_read()) suspect(port);
  }
  // A switch that was met but never read is of no use to the later phases.
  for (const auto& [node, visit] : visits_) {
    if (!subnet_[subnet_[node].first_port].known && subnet_[node].via != kNoPort) cabling_.evict(node);
  }
  cabling_.settle();
  dirty_.any_switch = true;
}

// Nodes that contradict each other send us to and fro. Ordinary discoveries end before the counting starts.
bool Discovery::keeps_coming_back(PortIndex port) {
  constexpr unsigned kMostLateLooks = 4;
  return wave_ >= kWavesThatTakeNewTraps && ++late_looks_[context_.place(port)] > kMostLateLooks;
}

void Discovery::take_dirty_set() {
  DirtySet dirty = std::exchange(dirty_, {});
  dirty_.virtual_hosts = std::move(dirty.virtual_hosts);
  if (dirty.any_switch) {
    for (const NodeIndex node : subnet_.switches()) visit_to(node).poll = true;
  }
  for (const Guid guid : dirty.switches) {
    if (const auto node = subnet_.find_node(guid); node && subnet_[*node].is_switch())
      visit_to(*node).poll = true;
  }
  for (const Place place : dirty.ports) suspect(place);
  if (dirty.lids.empty()) return;
  for (const PortIndex port : subnet_.endports()) {
    if (dirty.lids.contains(subnet_[port].info[wire::PortInfo::kLid])) suspect(port);
  }
}

void Discovery::retry(const std::vector<Place>& places) {
  if (places.empty()) return;
  found_news_ = true;
  for (const Place place : places) suspect(place);
  // A node that was left out has no place in the subnet. It is behind a port that is up and leads nowhere.
  for (PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
    const Port& state = subnet_[port];
    if (state.number != 0 && state.info.link_is_up() && !state.linked() && !is_blocked(context_.place(port)))
      suspect(port);
  }
}

void Discovery::suspect(Place place) {
  const auto node = subnet_.find_node(place.node);
  if (node && place.port <= subnet_[*node].port_count()) suspect(subnet_.port_at(*node, place.port));
}

void Discovery::suspect(PortIndex port) {
  if (!subnet_.node_of(port).present) return;
  // Another node's adapter port is read from the port that faces it.
  if (!subnet_.node_of(port).is_switch() && port != subnet_.local_port()) port = subnet_[port].peer;
  if (port == kNoPort) return;
  visit_to(subnet_[port].node).ports.set(subnet_[port].number);
  // A switch's NodeInfo is read from the port that leads to it.
  if (const PortIndex via = subnet_.node_of(port).via; subnet_[port].number == 0 && via != kNoPort)
    suspect(via);
}

Discovery::Visit& Discovery::visit_to(NodeIndex node) {
  return visits_.try_emplace(node, Visit{node}).first->second;
}

void Discovery::plan_visits_on_the_way() {
  std::vector<NodeIndex> targets;
  targets.reserve(visits_.size());
  for (const auto& [node, visit] : visits_) targets.push_back(node);
  for (const NodeIndex target : targets) {
    for (PortIndex via = subnet_[target].via; via != kNoPort; via = subnet_.node_of(via).via) {
      if (!polled_.contains(subnet_[via].node)) visit_to(subnet_[via].node).poll = true;
    }
  }
}

std::vector<Discovery::Visit> Discovery::take_nearest_visits() {
  std::uint8_t nearest = wire::DirectedPath::kMaxHops;
  for (const auto& [node, visit] : visits_) nearest = std::min(nearest, subnet_[node].hops);
  std::vector<Visit> wave;
  std::erase_if(visits_, [&](const auto& entry) {
    if (subnet_[entry.first].hops > nearest) return false;
    wave.push_back(entry.second);
    if (entry.second.poll) polled_.insert(entry.first);
    return true;
  });
  return wave;
}

}  // namespace ibsmd::sm
