// What a discovery asks of each node. The subnet's arrays may move at any co_await, so no reference into
// them is held across one.

#include "sm/sweep/discovery.hpp"
#include "sm/sweep/plausibility.hpp"

namespace ibsmd::sm {

using vendor::Task;
using wire::NodeInfo;
using wire::PortInfo;
using wire::PortState;
using wire::SwitchInfo;

Task<> Discovery::meet_local_node() {
  vendor::SmpRequest request;
  const vendor::PortIdentity& identity = context_.dispatcher.identity();
  const KeyHolder holder{identity.guid};
  const auto reply = co_await keys_.get<NodeInfo>(request, holder);
  const Place place{identity.guid, 0};
  if (!reply || !is_plausible(reply.data, true)) {
    context_.problems.retry_doubts(Problems::Stage::kDiscovery);
    co_return context_.problems.fail(Problems::Stage::kDiscovery, place,
                                     fmt::format("{} {}; check its driver", identity.name, complaint(reply)));
  }
  context_.problems.forget(place);
  const NodeIndex node = subnet_.add_node(reply.data);
  const PortIndex port = subnet_.endport_of(subnet_.port_at(node, reply.data[NodeInfo::kLocalPort]));
  subnet_.add_endport(port, reply.data[NodeInfo::kPortGuid]);
  subnet_[port].m_key = request.target.m_key;
  subnet_.set_local_port(port);
}

Task<> Discovery::pay(const Visit& visit) {
  const NodeIndex node = visit.node;
  if (!subnet_[node].is_switch()) {
    co_await read_port(subnet_.local_port(), visit.ports.any());
    co_return;
  }

  bool read_all = false;
  if (visit.poll || visit.ports[0]) {
    const Poll poll = co_await poll_switch(node, visit.ports[0]);
    if (poll == Poll::kFailed) co_return;
    read_all = poll == Poll::kChanged;
  }
  std::vector<PortNumber> numbers;
  for (PortNumber number = 1; number <= subnet_[node].port_count(); ++number) {
    if (read_all || visit.ports[number]) numbers.push_back(number);
  }
  // Switches of one tier are cabled alike: in the same order, they would all ask one neighbour at once.
  const auto read_one = [&](std::size_t turn) {
    const PortNumber number = numbers[(turn + node.value * 5) % numbers.size()];
    return read_port(subnet_.port_at(node, number), visit.ports[number]);
  };
  co_await context_.within_device(numbers.size(), read_one);
  if (read_all) doubt_idle_nodes(node);
}

// Some link of this switch has been down. A node that has restarted meanwhile may since have been given its
// LID, or its table's top, and then only a link that is still Active proves that it has not.
void Discovery::doubt_idle_nodes(NodeIndex node) {
  const auto has_active_link = [this](NodeIndex at) {
    for (std::size_t number = 1; number <= subnet_[at].port_count(); ++number) {
      if (subnet_[subnet_.port_at(at, number)].state() == PortState::kActive) return true;
    }
    return false;
  };
  for (std::size_t number = 1; number <= subnet_[node].port_count(); ++number) {
    const PortIndex port = subnet_.port_at(node, number);
    if (subnet_[port].state() == PortState::kActive || !subnet_.is_edge_port(port)) continue;
    Port& host = subnet_[subnet_[port].peer];
    host.pkeys = nullptr;
    if (!has_active_link(host.node)) subnet_.reincarnate(host.node);
    found_news_ = true;
  }
  if (!has_active_link(node)) note_restart(node);
}

void Discovery::note_restart(NodeIndex node) {
  subnet_.reincarnate(node);
  subnet_[node].came_blank = subnet_[node].switch_info[SwitchInfo::kLinearTop] == Lid();
  found_news_ = true;
}

Task<Discovery::Poll> Discovery::poll_switch(NodeIndex node, bool is_port_zero_suspect) {
  const PortIndex port_zero = subnet_[node].first_port;
  const bool is_new = !subnet_[port_zero].known;
  vendor::SmpRequest request{subnet_.target(port_zero)};
  const KeyHolder holder{subnet_[port_zero].guid};
  auto reply = co_await keys_.get<SwitchInfo>(request, holder);
  if (!reply || !is_plausible(reply.data)) {
    give_up_on(node, complaint(reply));
    co_return Poll::kFailed;
  }
  // Running hosts must not lose their LIDs to make room for one newcomer.
  if (const std::size_t capacity = reply.data[SwitchInfo::kLinearCap]; is_new && capacity <= lids_in_use()) {
    give_up_on(node, fmt::format("forwards only {} LIDs, fewer than are in use", capacity - 1));
    co_return Poll::kFailed;
  }
  if (reply.data[SwitchInfo::kLinearTop] > kLastUnicastLid) reply.data.set(SwitchInfo::kLinearTop, Lid());
  const SwitchInfo before = std::exchange(subnet_[node].switch_info, reply.data);
  const bool has_restarted =
      is_new ||
      differ(before, reply.data, SwitchInfo::kLinearTop, SwitchInfo::kLinearCap, SwitchInfo::kMulticastCap,
             SwitchInfo::kPartitionEnforcementCap, SwitchInfo::kCanEnforceInbound,
             SwitchInfo::kCanEnforceOutbound, SwitchInfo::kEnhancedPort0);
  if (has_restarted) note_restart(node);
  const bool changed = has_restarted || reply.data[SwitchInfo::kPortStateChange];
  found_news_ |= differ(before, reply.data, SwitchInfo::kMulticastTop);

  if (changed || is_port_zero_suspect) {
    subnet_[port_zero].m_key = request.target.m_key;
    if (const bool answers = co_await read_port_zero(node); !answers) co_return Poll::kFailed;
  }
  const bool may_clear = (is_master_ || !has_met_master_) && !context_.dispatcher.is_read_only();
  if (reply.data[SwitchInfo::kPortStateChange] && may_clear) {
    if (const bool answers = co_await clear_change(node); !answers) co_return Poll::kFailed;
  }
  co_return changed ? Poll::kChanged : Poll::kUnchanged;
}

// This comes before the ports are read, so that a change in between shows next time. If the Set fails, the
// only harm is that they are read again.
Task<bool> Discovery::clear_change(NodeIndex node) {
  const PortIndex port_zero = subnet_[node].first_port;
  const auto cleared = co_await context_.smps.set(subnet_.target(port_zero), 0, subnet_[node].switch_info);
  subnet_[node].switch_info.set(SwitchInfo::kPortStateChange, !cleared);
  // Port 0 had to be read first, for its M_Key. A restart since then would have cost it its LID.
  if (subnet_[port_zero].info[PortInfo::kLid] == Lid()) co_return true;
  co_return co_await read_port_zero(node);
}

Task<bool> Discovery::read_port_zero(NodeIndex node) {
  const vendor::SmpVerdict verdict = co_await read_endport(subnet_[node].first_port);
  if (!verdict) give_up_on(node, complaint(verdict));
  co_return static_cast<bool>(verdict);
}

Task<> Discovery::read_port(PortIndex port, bool must_look_beyond) {
  vendor::SmpVerdict verdict;
  if (port == subnet_.local_port() && (must_look_beyond || !subnet_[port].known)) {
    verdict = co_await read_endport(port);
  } else {
    auto reply = co_await context_.smps.get<PortInfo>(subnet_.target(port), subnet_.port_info_modifier(port));
    if (reply && !is_plausible(reply.data, subnet_[port].number))
      reply.outcome = vendor::SmpOutcome::kImpossible;
    if (reply) record(port, reply.data);
    verdict = reply;
  }
  if (!verdict) co_return give_up_on(port, fmt::format("{} {}", subnet_.name(port), verdict.complaint()));

  if (!subnet_[port].info.link_is_up()) {
    context_.problems.forget(context_.place(port));
    co_return cabling_.cut(port);
  }
  // A link that is not Active may have been down, and lead elsewhere now.
  const bool is_sure =
      subnet_[port].linked() && subnet_[port].state() == PortState::kActive && !must_look_beyond;
  if (is_sure || is_blocked(context_.place(port))) co_return;
  if (must_look_beyond || !cabling_.believe_cold_cable(port)) co_await look_beyond(port);
}

Task<> Discovery::look_beyond(PortIndex port) {
  if (subnet_.node_of(port).hops == wire::DirectedPath::kMaxHops) {
    co_return give_up_on(
        port, fmt::format("the node behind {} is too many hops away for an SMP", subnet_.name(port)));
  }
  if (keeps_coming_back(port)) {
    co_return give_up_on(port,
                         fmt::format("the node behind {} disagrees about the cabling", subnet_.name(port)));
  }
  // Nobody knows yet which device this is, so it counts against the window of the one that forwards it.
  vendor::SmpRequest request{
      {subnet_.path_beyond(port), subnet_.node_of(port).guid(), keys_.likeliest_beyond(port)}};
  // A node that is known to be sick must not hold up every repair for long.
  if (context_.problems.is_retrying(Problems::Stage::kDiscovery, context_.place(port))) {
    request.single_try = context_.smps.limits().timeout;
  }
  auto reply = co_await keys_.get<NodeInfo>(request, holder_beyond(subnet_, port));
  if (reply && !is_plausible(reply.data, false)) reply.outcome = vendor::SmpOutcome::kImpossible;
  if (!reply) {
    co_return give_up_on(port, fmt::format("the node behind {} {}", subnet_.name(port), complaint(reply)));
  }

  const Guid guid = reply.data[NodeInfo::kNodeGuid];
  const bool is_left_out = !subnet_.find_node(guid) && is_blocked({guid, 0});
  if (is_left_out || is_blocked({guid, reply.data[NodeInfo::kLocalPort]})) co_return cabling_.cut(port);
  const std::optional<PortIndex> far = cabling_.saw(port, reply.data);
  if (!far || *far == subnet_.local_port()) co_return;
  if (Port& endport = subnet_[subnet_.endport_of(*far)];
      !endport.known || (endport.number != 0 && !context_.config.keys.m_key_per_port)) {
    endport.m_key = request.target.m_key;
  }

  if (subnet_.node_of(*far).is_switch()) {
    const NodeIndex node = subnet_[*far].node;
    const bool is_out_of_date = subnet_[*far].state() != subnet_[port].state() && !polled_.contains(node);
    if (!subnet_[subnet_[node].first_port].known || is_out_of_date) visit_to(node).poll = true;
  } else if (const vendor::SmpVerdict verdict = co_await read_endport(*far); !verdict) {
    give_up_on(port,
               fmt::format("{}, behind {}, {}", subnet_.name(*far), subnet_.name(port), verdict.complaint()));
  }
}

Task<vendor::SmpVerdict> Discovery::read_endport(PortIndex port) {
  vendor::SmpRequest request{subnet_.target(port)};
  const vendor::SmpTarget& target = request.target;
  const NodeIndex node = subnet_[port].node;
  const KeyHolder holder{subnet_[port].guid};
  const auto description = co_await keys_.get<wire::NodeDescription>(request, holder);
  if (!description) co_return description;
  found_news_ |= subnet_[node].description != description.data;
  subnet_[node].description = description.data;

  std::uint32_t modifier = subnet_.port_info_modifier(port);
  // A port shows its extended speed only to an SM that says it understands it, and one that has none may
  // refuse those words. The other end of the link tells which it is; failing that, its own first reply.
  const PortIndex peer = subnet_[port].peer;
  const bool peer_tells = peer != kNoPort && subnet_[peer].known;
  if (peer_tells && subnet_[peer].rate != wire::active_rate(subnet_[peer].info, PortInfo())) {
    modifier |= PortInfo::kExtendedSpeedsModifier;
  }
  auto reply = co_await context_.smps.get<PortInfo>(target, modifier);
  if (reply && !peer_tells && reply.data.has(wire::Capability::kExtendedSpeeds) &&
      (modifier & PortInfo::kExtendedSpeedsModifier) == 0) {
    reply = co_await context_.smps.get<PortInfo>(target, modifier | PortInfo::kExtendedSpeedsModifier);
  }
  if (reply && !is_plausible(reply.data, subnet_[port].number)) {
    reply.outcome = vendor::SmpOutcome::kImpossible;
  }
  if (!reply) co_return reply;

  request.attribute = PortInfo::kAttribute;
  request.modifier = modifier;
  const Key key = co_await keys_.key_for_sets(request, holder.endport, reply.data);
  subnet_[port].m_key = key;
  record(port, reply.data.set(PortInfo::kMKey, key));
  co_return reply;
}

std::string Discovery::complaint(const vendor::SmpVerdict& verdict) const {
  const bool may_be_locked = verdict.outcome == vendor::SmpOutcome::kSilent && !context_.m_keys.empty();
  return verdict.complaint() + (may_be_locked ? " with any M_Key that we know" : "");
}

void Discovery::record(PortIndex port, const PortInfo& info) {
  const Port& before = subnet_[port];
  const bool has_restarted =
      info[PortInfo::kLid] != before.info[PortInfo::kLid] || info[PortInfo::kState] < before.state();
  if (before.known && before.is_endport() && has_restarted) subnet_.reincarnate(before.node);
  if (before.state() == PortState::kActive && info[PortInfo::kState] == PortState::kInit)
    cabling_.note_bounce(port);
  const Lid own_lid = subnet_[subnet_.local_port()].lid;
  const Lid master = info[PortInfo::kMasterSmLid];
  has_met_master_ |= before.is_endport() && master != Lid();
  context_.has_seen_intruder |= before.is_endport() && is_unicast(own_lid) && is_unicast(master) &&
                                master != own_lid && before.info[PortInfo::kMasterSmLid] == own_lid;
  found_news_ |= !before.known || before.info.settings() != info.settings();
  subnet_.record(port, info);
}

std::size_t Discovery::lids_in_use() {
  if (lids_in_use_) return *lids_in_use_;
  std::size_t count = 0;
  for (const PortIndex port : subnet_.endports())
    count += subnet_[port].lid == Lid() ? 0 : subnet_[port].lid_count();
  return lids_in_use_.emplace(count);
}

void Discovery::give_up_on(NodeIndex node, const std::string& complaint) {
  const PortIndex via = subnet_[node].via;
  const Place place = context_.place(node);
  const std::string where = via == kNoPort ? "" : fmt::format(", behind {},", subnet_.name(via));
  const bool was_known = subnet_[subnet_[node].first_port].known;
  // A switch that is in use keeps its place through one failure.
  const bool stays =
      via == kNoPort || (was_known && !context_.problems.has_failed(Problems::Stage::kDiscovery, place));
  context_.problems.fail(
      Problems::Stage::kDiscovery, place,
      fmt::format("switch {}{} {}; check or restart it", subnet_.name(node), where, complaint));
  if (!stays) cabling_.evict(node);
}

void Discovery::give_up_on(PortIndex port, const std::string& text) {
  const Place place = context_.place(port);
  const PortIndex peer = subnet_[port].peer;
  // So does a link, if it has carried traffic.
  const bool stays = peer != kNoPort && subnet_[peer].known && subnet_[peer].state() == PortState::kActive &&
                     !context_.problems.has_failed(Problems::Stage::kDiscovery, place);
  context_.problems.fail(Problems::Stage::kDiscovery, place, text + "; check that node and its cable");
  if (!stays) cabling_.cut(port);
}

}  // namespace ibsmd::sm
