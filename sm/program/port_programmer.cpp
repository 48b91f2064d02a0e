#include "sm/program/port_programmer.hpp"

#include <bit>

#include <boost/container_hash/hash.hpp>

#include "sm/policy/port_settings.hpp"
#include "sm/sweep/plausibility.hpp"

namespace ibsmd::sm {
namespace {

using vendor::Task;
using wire::PortInfo;
using wire::PortState;

std::size_t digest_of(const PortInfo& wanted, const PortInfo& actual) {
  const std::array both{wanted.settings().unchanged(),
                        actual.settings().set(PortInfo::kState, PortState::kNoChange)};
  return boost::hash_value(std::bit_cast<std::array<std::uint64_t, sizeof(both) / 8>>(both));
}

// The settings of both ends were chosen from these abilities. If they differ now, one reply was wrong.
bool fits_what_is_known(const PortInfo& reply, const Port& port) {
  return is_plausible(reply, port.number) && !differ(reply, port.info, PortInfo::kMtuCap, PortInfo::kVlCap);
}

}  // namespace

Task<> PortProgrammer::configure() {
  last_sets_.resize(subnet_.port_slots());
  co_await vendor::Delay(context_.reactor);
  // Our own LID comes first: the others are about to be told to send to it.
  co_await configure_node(subnet_[subnet_.local_port()].node);
  const auto configure_one = [this](NodeIndex node) { return configure_node(node); };
  co_await context_.across_devices(subnet_.nodes(), configure_one);
  std::vector<PortIndex> due(links_to_restart_.begin(), links_to_restart_.end());
  // Our own link goes last: it takes seconds to return, and nobody else can be reached meanwhile.
  const bool restarts_own_link = std::erase(due, subnet_.local_port()) != 0;
  const auto restart_one = [this](PortIndex port) { return restart_link(port); };
  co_await context_.across_devices(std::move(due), restart_one);
  if (restarts_own_link) co_await restart_link(subnet_.local_port());
}

Task<> PortProgrammer::configure_node(NodeIndex node) {
  std::vector<std::pair<PortIndex, PortInfo>> due;
  for (std::size_t number = 0; number <= subnet_[node].port_count(); ++number) {
    const PortIndex port = subnet_.port_at(node, number);
    if (const auto wanted = settings_due(port, false)) due.emplace_back(port, *wanted);
  }
  // A switch's M_Key is port 0's, and must not change under the Sets of its other ports.
  if (!due.empty() && subnet_[due.front().first].number == 0) {
    co_await write_settings(due.front().first, due.front().second, false);
    due.erase(due.begin());
  }
  if (due.empty()) co_return;
  const auto write_one = [&](std::size_t at) { return write_settings(due[at].first, due[at].second, false); };
  co_await context_.within_device(due.size(), write_one);
}

Task<> PortProgrammer::announce() {
  std::vector<PortIndex> ports = subnet_.endports();
  std::erase_if(ports, [this](PortIndex port) { return !is_unannounced(port); });
  const auto announce_one = [this](PortIndex port) { return announce_to(port); };
  co_await context_.across_devices(std::move(ports), announce_one);
}

Task<> PortProgrammer::announce_to(PortIndex port) {
  if (const auto wanted = settings_due(port, true)) co_await write_settings(port, *wanted, true);
}

bool PortProgrammer::is_unannounced(PortIndex port) const {
  const Port& state = subnet_[port];
  if (!state.is_endport()) return false;
  return state.info[PortInfo::kMasterSmLid] != subnet_[subnet_.local_port()].lid ||
         (state.info.has(wire::Capability::kClientReregister) && !announced_.contains(port));
}

PortProgrammer::EnabledRates PortProgrammer::rates_in(const PortInfo& info) {
  return {info[PortInfo::kWidthEnabled], info[PortInfo::kSpeedEnabled], info[PortInfo::kExtendedSpeedEnabled],
          info[PortInfo::kExtendedSpeed2Enabled]};
}

bool PortProgrammer::has_been_asked(PortIndex port, const PortInfo& wanted) const {
  const LastSet& last = last_sets_[port.value];
  const PortInfo& held = subnet_[port].info;
  return last.digest == digest_of(wanted, held) &&
         (rates_in(wanted) == last.rates || rates_in(wanted) == rates_in(held));
}

std::optional<PortInfo> PortProgrammer::settings_due(PortIndex port, bool announcing) const {
  const Port& state = subnet_[port];
  // A switch that has no LID gets no address, and SMAs refuse LID 0.
  const bool is_ready =
      state.linked() ? quarantine_.admits_link(port) : state.lid != Lid() && quarantine_.admits(port);
  if (!is_ready) return std::nullopt;

  const PortInfo wanted = wanted_port_info(subnet_, port, context_.config);
  if (is_unannounced(port) && (announcing || state.state() < PortState::kActive)) return wanted;
  // The rest cannot wait, but the master's LID must: the host would ask an SA that is not yet answering.
  PortInfo pressing = wanted;
  if (is_unicast(state.info[PortInfo::kMasterSmLid])) {
    pressing.set(PortInfo::kMasterSmLid, state.info[PortInfo::kMasterSmLid]);
  }
  if (pressing == state.info || has_been_asked(port, wanted)) return std::nullopt;
  return pressing;
}

Task<> PortProgrammer::write_settings(PortIndex port, PortInfo wanted, bool announcing) {
  if (!quarantine_.admits(port)) co_return;
  const PortInfo before = subnet_[port].info;
  const bool is_running = before[PortInfo::kState] == PortState::kActive;
  const bool announces = is_unannounced(port) && (announcing || !is_running);
  PortInfo payload = port_info_set(before, wanted);
  payload.set(PortInfo::kClientReregister, announces && before.has(wire::Capability::kClientReregister));

  const bool is_endport = subnet_[port].is_endport();
  const auto changes_link = [&](const PortInfo& after) {
    return is_endport && subnet_[port].linked() && before[PortInfo::kState] > PortState::kInit &&
           differ(before, after, PortInfo::kNeighborMtu, PortInfo::kOperationalVls);
  };
  // It is noted first, because the Set may be applied and still fail.
  const bool adds_restart = changes_link(wanted) && links_to_restart_.insert(port).second;

  auto reply = co_await context_.smps.set(subnet_.target(port), subnet_.port_info_modifier(port), payload);
  if (reply && !fits_what_is_known(reply.data, subnet_[port]))
    reply.outcome = vendor::SmpOutcome::kImpossible;
  if (!reply) co_return quarantine_.fail(port, reply);
  if (is_endport) subnet_[port].m_key = wanted[PortInfo::kMKey];
  // Its link has been down, and another SM may have cleared the switch's record of that. Discovery must see
  // the fall for itself, or a node that has restarted would be activated without its P_Keys.
  if (subnet_[port].linked() && reply.data[PortInfo::kState] < before[PortInfo::kState]) {
    dirty_.ports.insert({context_.place(port), context_.place(subnet_[port].peer)});
    co_return quarantine_.fail(port, "keeps going down while it is being set up");
  }
  subnet_.record(port, reply.data);
  if (is_endport && differ(reply.data, wanted, PortInfo::kLid, PortInfo::kLmc, PortInfo::kMasterSmLid)) {
    co_return quarantine_.fail(port, "does not keep the LIDs that it is given");
  }
  if (context_.has_partitions && subnet_.is_edge_port(port) &&
      differ(reply.data, wanted, PortInfo::kEnforceInbound, PortInfo::kEnforceOutbound)) {
    co_return quarantine_.fail(port, "does not enforce partitions as it is told to");
  }

  const PortInfo asked = wanted_port_info(subnet_, port, context_.config);
  last_sets_[port.value] = {digest_of(asked, subnet_[port].info), rates_in(asked)};
  if (announces) {
    announced_.insert(port);
  } else if (differ(before, wanted, PortInfo::kMasterSmLid, PortInfo::kLid)) {
    announced_.invalidate(port);
  }
  if (adds_restart && !changes_link(reply.data)) links_to_restart_.erase(port);
}

// An adapter takes a new MTU or number of VLs only from Init.
Task<> PortProgrammer::restart_link(PortIndex port) {
  const bool is_running =
      subnet_[port].is_endport() && subnet_[port].linked() && subnet_[port].state() > PortState::kInit;
  if (is_running && !quarantine_.admits(port)) co_return;
  links_to_restart_.erase(port);
  if (!is_running) co_return;
  context_.log.info("restarting the link of {} for its new MTU or VLs", subnet_.name(port));
  vendor::SmpRequest request{subnet_.target(port), wire::Method::kSet, PortInfo::kAttribute,
                             subnet_.port_info_modifier(port)};
  request.data = wire::SmpData::from(state_change(port, PortState::kDown).bytes);
  // The reply may be lost with the link, and a blind second try would take it down again.
  request.single_try = context_.smps.limits().timeout;
  const PortIndex facing = subnet_[port].peer;
  const PortIndex witness =
      port == subnet_.local_port() || subnet_[facing].is_endport() ? subnet_.local_port() : facing;
  for (std::uint32_t tries = 0; tries <= context_.smps.limits().retries; ++tries) {
    if (const auto reply = co_await context_.smps.exchange<PortInfo>(request); reply) break;
    const auto seen =
        co_await context_.smps.get<PortInfo>(subnet_.target(witness), subnet_.port_info_modifier(witness));
    if (!seen || seen.data[PortInfo::kState] <= PortState::kInit) break;
  }
  // The switch's trap may not arrive, and no link is activated until its record of the change is cleared.
  dirty_.ports.insert(
      {context_.place(port), context_.place(facing), context_.place(subnet_.endport_of(facing))});
}

Task<> PortProgrammer::activate(std::vector<PortIndex> ports) {
  if (ports.empty()) co_return;
  co_await vendor::Delay(context_.reactor);
  // In order of number, neighbours in the list are on different devices.
  std::map<PortNumber, std::vector<PortIndex>> by_number;
  for (const PortIndex port : std::exchange(ports, {})) by_number[subnet_[port].number].push_back(port);
  for (const auto& [number, some] : by_number) ports.insert(ports.end(), some.begin(), some.end());
  co_await vendor::Delay(context_.reactor);
  std::map<NodeIndex, std::vector<PortIndex>> to_confirm;
  const auto arm_one = [&](PortIndex port) {
    if (subnet_[port].state() == PortState::kInit && subnet_[port].linked()) {
      const PortIndex witness = subnet_[port].is_endport() ? subnet_[port].peer : port;
      if (!subnet_[witness].is_endport() && quarantine_.admits_link(port))
        to_confirm[subnet_[witness].node].push_back(witness);
    }
    return raise_state(port, PortState::kArmed);
  };
  co_await context_.across_devices(ports, arm_one);
  const auto confirm_one = [this](const auto& entry) { return confirm_links(entry.first, entry.second); };
  co_await context_.across_devices(std::vector(to_confirm.begin(), to_confirm.end()), confirm_one);
  const auto activate_one = [this](PortIndex port) { return raise_state(port, PortState::kActive); };
  co_await context_.across_devices(std::move(ports), activate_one);
}

// A link that has been down since it was read looks the same, but may lead to another node, or to one that
// has forgotten its keys and tables. Its switch knows. From Armed on, such a link falls back to Init, and
// then refuses to become Active.
Task<> PortProgrammer::confirm_links(NodeIndex node, std::vector<PortIndex> armed) {
  if (!quarantine_.admits(node)) co_return;
  const auto reply = co_await context_.smps.get<wire::SwitchInfo>(subnet_.target(subnet_[node].first_port));
  if (!reply) co_return quarantine_.fail(subnet_[node].first_port, reply);
  // Another SM may have cleared the record, but a restart shows in the table's top as well.
  const bool has_restarted = differ(reply.data, subnet_[node].switch_info, wire::SwitchInfo::kLinearTop);
  if (!reply.data[wire::SwitchInfo::kPortStateChange] && !has_restarted) co_return;
  dirty_.switches.insert(subnet_[node].guid());
  for (const PortIndex port : armed) quarantine_.fail(port, "keeps going down while it is being set up");
}

// It repeats the settings as they are wanted, not as they were last echoed: a reply may hide the M_Key.
PortInfo PortProgrammer::state_change(PortIndex port, PortState state) const {
  return wanted_port_info(subnet_, port, context_.config).unchanged().set(PortInfo::kState, state);
}

Task<> PortProgrammer::raise_state(PortIndex port, PortState state) {
  const bool is_fit = subnet_[port].linked() ? quarantine_.admits_link(port) : quarantine_.admits(port);
  if (!is_fit || subnet_[port].state() >= state) co_return;

  const vendor::SmpTarget target = subnet_.target(port);
  const std::uint32_t modifier = subnet_.port_info_modifier(port);
  const PortInfo payload = state_change(port, state);
  auto reply = co_await context_.smps.set(target, modifier, payload);
  const vendor::SmpVerdict verdict = reply;
  // A port refuses the state that it is already in: after a lost reply, or when traffic has activated it.
  if (reply.outcome == vendor::SmpOutcome::kRefused)
    reply = co_await context_.smps.get<PortInfo>(target, modifier);
  if (reply && fits_what_is_known(reply.data, subnet_[port]) && reply.data[PortInfo::kState] >= state) {
    subnet_.record(port, reply.data);
  } else if (verdict) {
    quarantine_.fail(port, state == PortState::kArmed ? "does not become Armed" : "does not become Active");
  } else {
    quarantine_.fail(port, verdict);
  }
}

}  // namespace ibsmd::sm
