#include "sm/election/peers.hpp"

#include <fmt/ranges.h>

#include "sm/election/rules.hpp"
#include "sm/sweep/key_finder.hpp"
#include "vendor/wire/notice.hpp"

namespace ibsmd::sm {

using vendor::Task;
using wire::PortInfo;
using wire::SmInfo;

Task<> Peers::survey(Whom whom) {
  const Subnet& subnet = context_.subnet;
  std::vector<Guid> managers;
  for (const PortIndex port : subnet.endports()) {
    // An observer may share its port with an SM.
    if ((port != subnet.local_port() || context_.dispatcher.is_read_only()) &&
        subnet[port].info.has(wire::Capability::kIsSm))
      managers.push_back(subnet[port].guid);
  }
  std::erase_if(known_, [&](const auto& entry) { return std::ranges::count(managers, entry.first) == 0; });
  if (whom == Whom::kNew) std::erase_if(managers, [this](Guid peer) { return known_.contains(peer); });
  const auto ask_one = [this](Guid peer) { return survey_one(peer); };
  co_await context_.across_devices(std::move(managers), ask_one);
}

Task<> Peers::survey_one(Guid peer) {
  // A dead SM shows at once in its port, and only after every retry in its silence.
  std::optional<Peer> answer = co_await poll(peer);
  if (!answer) {
    const std::optional<bool> is_there = co_await has_is_sm(peer);
    if (is_there.value_or(false)) answer = co_await ask(peer, std::nullopt);
  }
  known_[peer] = answer;
}

// A port that had no M_Key when we read it may have been given ours since, and its SM checks for it anyway.
vendor::SmpTarget Peers::target_of(PortIndex port) const {
  vendor::SmpTarget target = context_.subnet.target(port);
  if (target.m_key == Key()) target.m_key = m_key_of(config_.keys, context_.subnet[port].guid);
  return target;
}

std::vector<Peer> Peers::all() const {
  std::vector<Peer> result;
  for (const auto& [guid, answer] : known_) {
    if (answer && context_.subnet.find_endport(guid)) result.push_back(*answer);
  }
  return result;
}

std::vector<SmInfo> Peers::answers() const {
  std::vector<SmInfo> result;
  for (const Peer& peer : all()) {
    if (peer.has_our_sm_key) result.push_back(peer.info);
  }
  return result;
}

Sibling Peers::as_sibling(const Peer& peer) const {
  const PortIndex port = context_.subnet.find_endport(peer.guid()).value();
  return {peer.guid(), name(peer.guid()), target_of(port), peer.edition.value()};
}

std::optional<Guid> Peers::silent_master() const {
  const Subnet& subnet = context_.subnet;
  const Lid master = subnet[subnet.local_port()].info[PortInfo::kMasterSmLid];
  for (const auto& [guid, answer] : known_) {
    const auto port = answer || !is_unicast(master) ? std::nullopt : subnet.find_endport(guid);
    if (port && subnet[*port].info.has(wire::Capability::kIsSm) &&
        subnet[*port].info[PortInfo::kLid] == master)
      return guid;
  }
  return std::nullopt;
}

std::string Peers::fault_of_masters() const {
  std::vector<std::string> masters;
  for (const Peer& peer : all()) {
    if (peer.is_master()) masters.push_back(name(peer.guid()));
  }
  if (masters.size() > 1)
    return fmt::format("the SMs on {} are all master; give them one SM_Key, or stop all but one",
                       fmt::join(masters, " and "));
  if (!masters.empty()) return "";
  const std::optional<Guid> silent = silent_master();
  return silent ? fmt::format("the master on {} does not answer; it may be busy", name(*silent))
                : "no SM is master, so nothing repairs the fabric or answers its hosts; start one";
}

std::string Peers::name(Guid peer) const {
  const auto port = context_.subnet.find_endport(peer);
  return port ? fmt::format("{} ({})", context_.subnet.name(context_.subnet[*port].node), peer)
              : fmt::format("{}", peer);
}

Task<std::optional<Peer>> Peers::poll(Guid peer) {
  return ask(peer, std::min(config_.election.poll_interval, context_.smps.limits().timeout));
}

Task<std::optional<Peer>> Peers::ask(Guid peer, std::optional<std::chrono::milliseconds> single_try) {
  const auto port = context_.subnet.find_endport(peer);
  if (!port) co_return std::nullopt;
  const vendor::SmpRequest request{target_of(*port), wire::Method::kGet, SmInfo::kAttribute, 0, {},
                                   single_try};
  const auto reply = co_await context_.smps.exchange<MarkedSmInfo>(request);
  Peer answer{reply.data[MarkedSmInfo::kInfo]};
  if (!reply || answer.guid() != peer || answer.info[SmInfo::kState] > wire::SmState::kMaster)
    co_return std::nullopt;
  if (reply.data.is_marked()) answer.edition = reply.data[MarkedSmInfo::kEdition];
  const Key shown = answer.info[SmInfo::kSmKey];
  answer.has_our_sm_key = is_our_key(config_.keys.sm_key, shown) || keeper_.knows_sm_key(shown);

  const std::optional<Peer> before = std::exchange(known_[peer], answer);
  if (!answer.has_our_sm_key && (!before || before->has_our_sm_key))
    log_.warn("the SM on {} has another SM_Key; stop it, or give both the same key", name(peer));
  co_return answer;
}

Task<std::optional<bool>> Peers::has_is_sm(Guid peer) {
  const Subnet& subnet = context_.subnet;
  const auto port = subnet.find_endport(peer);
  if (!port) co_return std::nullopt;
  const auto reply = co_await context_.smps.get<PortInfo>(target_of(*port), subnet.port_info_modifier(*port));
  if (!reply) co_return std::nullopt;
  // Asking a port that is no SM any more would cost a timeout in every survey.
  if (subnet.find_endport(peer) == port) {
    context_.subnet[*port].info.set(PortInfo::kCapabilities, reply.data[PortInfo::kCapabilities]);
  }
  co_return reply.data.has(wire::Capability::kIsSm);
}

Task<> Peers::command(Guid peer, wire::SmControl control, SmInfo self) {
  const auto port = context_.subnet.find_endport(peer);
  if (!port) co_return;
  const vendor::SmpRequest request{target_of(*port), wire::Method::kSet, SmInfo::kAttribute,
                                   static_cast<std::uint32_t>(control),
                                   wire::SmpData::from(MarkedSmInfo()
                                                           .set(MarkedSmInfo::kInfo, self)
                                                           .set(MarkedSmInfo::kMark, MarkedSmInfo::kIbsmd)
                                                           .bytes)};
  const auto reply = co_await context_.smps.exchange<SmInfo>(request);
  if (!reply && control == wire::SmControl::kHandover)
    log_.warn("the SM on {} {}, so it may not have taken over", name(peer), reply.complaint());
}

Task<std::optional<PortInfo>> Peers::read_own_port() {
  Subnet& subnet = context_.subnet;
  const PortIndex local = subnet.local_port();
  // The master may have given it a new key since we read it.
  KeyFinder keys(context_);
  vendor::SmpRequest request{.target = target_of(local), .modifier = subnet.port_info_modifier(local)};
  const KeyHolder holder{subnet[local].guid};
  const auto own = co_await keys.get<PortInfo>(request, holder);
  if (!own) co_return std::nullopt;
  const bool hides_key = own.data[PortInfo::kMKey] == Key() && own.data[PortInfo::kMKeyProtection] != 0;
  if (!hides_key) subnet[local].m_key = own.data[PortInfo::kMKey];
  co_return own.data;
}

Task<> Peers::nudge(Guid peer) {
  const Subnet& subnet = context_.subnet;
  const PortIndex local = subnet.local_port();
  const std::optional<PortInfo> own = co_await read_own_port();
  const auto port = subnet.find_endport(peer);
  if (!own || !port) co_return;
  const Lid lid = (*own)[PortInfo::kLid];
  const Lid known = subnet[*port].info[PortInfo::kLid];
  const Lid destination = is_unicast(known) ? known : (*own)[PortInfo::kMasterSmLid];
  if (!is_unicast(lid) || !is_unicast(destination) || destination == lid) co_return;

  using wire::Notice;
  constexpr std::uint8_t kInformational = 4;
  Notice notice;
  notice.set(Notice::kIsGeneric, true)
      .set(Notice::kType, kInformational)
      .set(Notice::kNumber, wire::TrapNumber::kLocalChange);
  notice.set(Notice::kProducer,
             static_cast<std::uint32_t>(subnet.node_of(local).info[wire::NodeInfo::kType]));
  notice.set(Notice::kIssuerLid, lid).set(Notice::kSubjectLid, lid);
  notice.set(Notice::kCapabilities, (*own)[PortInfo::kCapabilities]);
  notice.set(Notice::kOtherLocalChanges, true).set(Notice::kSmPriorityChanged, true);
  wire::Mad trap =
      wire::Mad::request(wire::MadClass::kSubnetLidRouted, wire::Method::kTrap, Notice::kAttribute);
  trap.set(wire::Smp::kData, wire::SmpData::from(notice.bytes));
  context_.dispatcher.send({.lid = destination}, trap.bytes);
}

std::optional<PortIndex> Peers::sender_of(const wire::Mad& request) const {
  const Subnet& subnet = context_.subnet;
  const std::size_t hops = request[wire::Smp::kHopCount];
  if (request[wire::Mad::kClass] != wire::MadClass::kSubnetDirected || hops > wire::DirectedPath::kMaxHops)
    return std::nullopt;
  const wire::Bytes<64> way_back = request[wire::Smp::kReturnPath];
  PortIndex at = subnet.local_port();
  for (std::size_t hop = hops; hop > 0 && at != kNoPort; --hop) {
    const bool chooses = subnet.node_of(at).is_switch();
    if (chooses && way_back.bytes[hop] > subnet.node_of(at).port_count()) return std::nullopt;
    at = subnet[chooses ? subnet.port_at(subnet[at].node, way_back.bytes[hop]) : at].peer;
  }
  return at == kNoPort ? std::nullopt : std::optional(subnet.endport_of(at));
}

}  // namespace ibsmd::sm
