#include "sm/subnet_manager.hpp"

#include "sm/election/rules.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;
using vendor::Task;
using wire::Mad;
using wire::SmControl;
using wire::SmInfo;
using wire::SmState;

constexpr auto kSurveyInterval = 1s;
// How long a master leaves the subnet alone while a lesser one is due to hand over.
constexpr auto kRivalPatience = 15s;
// Two masters that ignore each other must not keep the fabric busy with starting afresh.
constexpr auto kShortestTerm = 10s;
constexpr auto kHeirPatience = 3s;
// A handover with this in its ActCount, plus a priority, asks the heir to take that priority. Other SMs
// ignore the field.
constexpr std::uint32_t kAppointment = 0x6962'7300;
constexpr std::uint32_t kPriorityMask = 0xF;

}  // namespace

SubnetManager::SubnetManager(const Services& services, PersistentState& persistent, Listener& listener,
                             StateKeeper& keeper)
    : services_(services),
      persistent_(persistent),
      listener_(listener),
      keeper_(keeper),
      traps_(services),
      known_(std::make_unique<Knowledge>(services, persistent, listener, keeper)),
      congestion_(services),
      schedule_(services),
      transition_(services.reactor) {
  for (const wire::MadClass mad_class : {wire::MadClass::kSubnetDirected, wire::MadClass::kSubnetLidRouted}) {
    services.dispatcher.on_request(mad_class, SmInfo::kAttribute,
                                   [this](const vendor::MadBuffer& request) { receive_sm_info(*request); });
    services.dispatcher.on_request(mad_class, wire::Notice::kAttribute,
                                   [this](const vendor::MadBuffer& trap) { receive_trap(*trap); });
  }
  persistent.groups.on_change([this](Lid mlid) {
    known_->sweeper.group_changed(mlid);
    schedule_.wake();
  });
}

SubnetManager::~SubnetManager() { persistent_.groups.on_change(nullptr); }

SmInfo SubnetManager::sm_info() const {
  // While a new key is on its way between us, the master must still know its standby.
  const std::optional<Key> masters = state_ == SmState::kStandby ? superior_.sm_key : std::nullopt;
  SmInfo info;
  info.set(SmInfo::kGuid, services_.dispatcher.identity().guid)
      .set(SmInfo::kSmKey, masters.value_or(services_.config.keys.sm_key));
  info.set(SmInfo::kPriority, services_.config.election.priority).set(SmInfo::kState, state_);
  const vendor::Vl15Queue::Counters& smps = services_.smps.counters();
  return info.set(SmInfo::kActivity, static_cast<std::uint32_t>(activity_ + smps.gets + smps.sets));
}

std::vector<SmInfo> SubnetManager::managers() const {
  std::vector<SmInfo> all = known_->peers.answers();
  all.insert(all.begin(), sm_info());
  return all;
}

std::string SubnetManager::name_of_manager(Guid port) const {
  const Subnet& subnet = known_->sweeper.context().subnet;
  const auto found = subnet.find_endport(port);
  return found ? subnet.name(subnet[*found].node) : fmt::format("{}", port);
}

bool SubnetManager::are_all_links_active() const {
  const Subnet& subnet = known_->sweeper.context().subnet;
  for (PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (subnet[port].linked() && subnet[port].state() != wire::PortState::kActive) return false;
  }
  return true;
}

void SubnetManager::enter(SmState state, Knowing knowing) {
  const bool inherits_stand_in =
      std::exchange(state_, state) == SmState::kDiscovering && state == SmState::kMaster;
  if (state != SmState::kMaster) rereading_.is_owed = false;
  appointed_.reset();
  listener_.on_state(state);
  if (is_stopped_) return;
  transition_.start({}, [this, knowing, inherits_stand_in] {
    task_ = {};
    congestion_.stop();
    rivals_since_.clear();
    heir_deadline_.reset();
    if (!inherits_stand_in) stand_in_.reset();
    if (knowing == Knowing::kForget)
      known_ = std::make_unique<Knowledge>(services_, persistent_, listener_, keeper_);
    if (state_ == SmState::kDiscovering)
      task_ = discover();
    else if (state_ == SmState::kStandby)
      task_ = stand_by();
    else if (state_ == SmState::kMaster)
      task_ = serve();
  });
}

void SubnetManager::stop() {
  is_stopped_ = true;
  transition_.cancel();
  task_ = {};
  congestion_.stop();
}

Task<> SubnetManager::hand_over() {
  const SmInfo as_master = sm_info();
  const auto heir = find_best_standby(admission().admitted());
  // We may outrank the heir, which must not find us here and give the subnet back.
  state_ = SmState::kNotActive;
  if (as_master[SmInfo::kState] != SmState::kMaster || !heir) co_return;
  services_.log.info("handing the subnet over to {}", known_->peers.name((*heir)[SmInfo::kGuid]));
  co_await known_->peers.command((*heir)[SmInfo::kGuid], SmControl::kHandover, as_master);
}

void SubnetManager::reconfigure() {
  known_->sweeper.reconfigure();
  schedule_.sweep_lightly_now();
}

void SubnetManager::demand(Demand demand) {
  Sweeper& sweeper = known_->sweeper;
  if (demand == Demand::kHeavySweep) {
    sweeper.plan_heavy_sweep();
    congestion_.stop();
  }
  persistent_.wants_new_routes |= demand == Demand::kNewRoutes;
  demand == Demand::kPartitions ? sweeper.repartition() : sweeper.demand_programming();
  schedule_.wake();
}

void SubnetManager::ask_to_register(const std::vector<Guid>& ports) {
  known_->sweeper.repeat_announcements(ports);
  schedule_.wake();
}

void SubnetManager::appoint(Guid heir, std::uint8_t priority) {
  appointed_ = SmInfo().set(SmInfo::kGuid, heir).set(SmInfo::kPriority, priority);
  demand(Demand::kProgramming);
}

Task<> SubnetManager::discover() {
  Sweeper& sweeper = known_->sweeper;
  co_await confirm_former_view();
  if (stand_in_) {
    sweeper.context().subnet = stand_in_->subnet();
  } else {
    co_await sweeper.discover(false);
  }
  if (!sweeper.has_link()) {
    services_.log.warn("{} has no link; waiting for one", services_.dispatcher.identity().name);
    listener_.on_link_down();
    while (!sweeper.has_link()) {
      co_await vendor::Delay(services_.reactor, kLocalLinkPollInterval);
      co_await sweeper.discover(false);
    }
    listener_.on_link_up();
  }

  co_await known_->peers.survey(Peers::Whom::kAll);
  // A master is mirrored soon enough. Anybody else may have the only copy of what we are about to rule by.
  if (std::ranges::none_of(known_->peers.all(), &Peer::is_master))
    co_await keeper_.catch_up_with(admission().siblings());
  if (transition_.pending()) co_return;  // a command has come meanwhile

  if (const auto superior = find_superior(sm_info(), admission().possible_superiors())) {
    watch((*superior)[SmInfo::kGuid]);
    services_.log.info("standing by for the SM on {}, which is {} at priority {}",
                       known_->peers.name(superior_.guid), name_of((*superior)[SmInfo::kState]),
                       (*superior)[SmInfo::kPriority]);
    enter(SmState::kStandby, Knowing::kKeep);
  } else if (waits_for_silent_master()) {
    services_.log.info("standing by for the SM on {}, which does not answer but may be busy",
                       known_->peers.name(superior_.guid));
    enter(SmState::kStandby, Knowing::kKeep);
  } else {
    // A former view is good enough for an election, but a master must see for itself.
    enter(SmState::kMaster, stand_in_ ? Knowing::kForget : Knowing::kKeep);
  }
}

Task<> SubnetManager::confirm_former_view() {
  std::optional<FormerView> former = keeper_.take_former_view();
  if (!former || persistent_.wants_new_lids || persistent_.wants_new_routes) co_return;
  auto stand_in = std::make_unique<StandIn>(services_, std::move(*former));
  if (const bool is_current = co_await stand_in->confirm(); is_current) stand_in_ = std::move(stand_in);
}

Task<> SubnetManager::stand_in() {
  if (!stand_in_) co_await confirm_former_view();
  const std::unique_ptr<StandIn> stand_in = std::move(stand_in_);
  if (!stand_in) co_return;
  co_await listener_.before_standing_in();
  std::shared_ptr<const View> view = co_await stand_in->make_view(persistent_.found_pkeys);
  if (!view || transition_.pending()) co_return;
  services_.log.info("the SA answers from the last master's view, while the fabric is read again");
  listener_.on_stand_in(std::move(view));
  known_->sweeper.note_announced(co_await stand_in->announce());
}

void SubnetManager::watch(Guid superior) {
  superior_ = {superior, services_.reactor.now()};
  for (const Peer& peer : known_->peers.all()) {
    if (peer.guid() == superior) superior_.is_ibsmd = peer.edition.has_value();
  }
}

bool SubnetManager::waits_for_silent_master() {
  const std::optional<Guid> silent = known_->peers.silent_master();
  if (!silent || admission().is_unlisted(*silent)) return false;
  if (*silent != superior_.guid) watch(*silent);
  return !superior_.is_overdue(services_.config.election, services_.reactor.now());
}

Task<> SubnetManager::stand_by() {
  const std::string_view reason =
      co_await watch_master(services_, known_->peers, keeper_, superior_, sm_info());
  if (transition_.pending()) co_return;
  services_.log.warn("the SM on {} {}", known_->peers.name(superior_.guid), reason);
  enter(SmState::kDiscovering);
}

Task<> SubnetManager::serve() {
  services_.log.info("master of the subnet, on {}", services_.dispatcher.identity().name);
  Sweeper& sweeper = known_->sweeper;
  schedule_.begin_term();
  const Task<> surveys = keep_surveying();
  const Task<> pulse = watch_own_pulse();
  Task<> acknowledgement;
  co_await stand_in();
  while (true) {
    co_await sweeper.discover(true);
    if (!sweeper.has_link()) co_return enter(SmState::kDiscovering);
    if (const auto predecessor = std::exchange(predecessor_, std::nullopt)) {
      const SmInfo as_standby = sm_info().set(SmInfo::kState, SmState::kStandby);
      acknowledgement = known_->peers.command(*predecessor, SmControl::kAcknowledge, as_standby);
    }
    if (const bool is_still_master = co_await settle_rank(); !is_still_master) co_return;
    if (is_rereading_due()) {
      services_.log.warn("another SM has configured this subnet meanwhile; reading all of it again");
      co_return enter(SmState::kMaster);
    }
    co_await listener_.before_programming(sweeper.context().subnet);
    if (transition_.pending()) co_return;
    co_await sweeper.program();
    congestion_.follow(sweeper.view());
    co_await schedule_.wait(sweeper);
  }
}

// The intruder may still be at work, so each reading that it causes is followed by one more.
bool SubnetManager::is_rereading_due() {
  const bool has_seen_intruder = known_->sweeper.context().has_seen_intruder;
  const TimePoint now = services_.reactor.now();
  if (now < rereading_.not_before || !(has_seen_intruder || rereading_.is_owed)) return false;
  rereading_ = {now + kShortestTerm, has_seen_intruder};
  return true;
}

// Traps go to the master, which also clears the switches' record of changes, so each round reads everything.
Task<> SubnetManager::observe() {
  while (true) {
    const TimePoint began = services_.reactor.now();
    auto next = std::make_unique<Knowledge>(services_, persistent_, listener_, keeper_);
    Sweeper& sweeper = next->sweeper;
    co_await sweeper.discover(false);
    sweeper.has_link() ? listener_.on_link_up() : listener_.on_link_down();
    if (sweeper.has_link()) {
      co_await next->peers.survey(Peers::Whom::kAll);
      co_await sweeper.read_as_found();
      if (const std::string fault = next->peers.fault_of_masters(); !fault.empty())
        sweeper.context().problems.note(fault);
    }
    const std::shared_ptr<const View> before = view();
    known_ = std::move(next);
    if (view()) {
      if (before) listener_.on_cables(cables_changed(before->subnet(), view()->subnet()));
      listener_.on_view(view());
      listener_.on_sweep(sweeper.summarise());
    }
    // It rests for at least as long as it has read.
    const Duration interval = services_.config.subnet.sweep_interval;
    const Duration rest = interval == 0s ? Duration(config::Subnet().sweep_interval) : interval;
    co_await vendor::Delay(services_.reactor, view() ? std::max(rest, services_.reactor.now() - began) : 1s);
  }
}

Task<> SubnetManager::keep_surveying() {
  bool had_intruder = services_.reactor.now() < rereading_.not_before;
  while (true) {
    co_await vendor::Delay(services_.reactor, kSurveyInterval);
    co_await known_->peers.survey(Peers::Whom::kAll);
    // A master that we ignore has written to the ports, though our own Sets may have hidden its tracks.
    const bool has_intruder = !find_rival() && std::ranges::any_of(known_->peers.all(), &Peer::is_master);
    if (std::exchange(had_intruder, has_intruder) || !has_intruder) continue;
    known_->sweeper.context().has_seen_intruder = true;
    demand(Demand::kProgramming);
  }
}

// A process that was stopped and goes on may have been replaced meanwhile, and must not act on what it knew.
Task<> SubnetManager::watch_own_pulse() {
  while (true) {
    const Duration beat = services_.config.election.patience / 4;
    const TimePoint before = services_.reactor.now();
    co_await vendor::Delay(services_.reactor, beat);
    const Duration gap = services_.reactor.now() - before;
    if (gap < 3 * beat || known_->peers.all().empty() || transition_.pending()) continue;
    services_.log.warn("this SM has stood still for {:.1f} s, and looks whether another has taken over",
                       std::chrono::duration<double>(gap).count());
    co_return enter(SmState::kDiscovering);
  }
}

Task<bool> SubnetManager::settle_rank() {
  Peers& peers = known_->peers;
  co_await peers.survey(Peers::Whom::kNew);
  while (true) {
    co_await keeper_.catch_up_with(admission().siblings());
    const auto is_appointed = [this](const SmInfo& peer) {
      return peer[SmInfo::kGuid] == (*appointed_)[SmInfo::kGuid];
    };
    if (appointed_ && std::ranges::none_of(peers.answers(), is_appointed)) {
      services_.log.warn("the SM on {} has gone, and is not handed the subnet",
                         peers.name((*appointed_)[SmInfo::kGuid]));
      appointed_.reset();
    }
    const auto heir = appointed_ ? appointed_ : find_heir(sm_info(), admission().admitted());
    if (!heir) heir_deadline_.reset();
    if (heir && is_ready_to_inherit(*heir)) {
      SmInfo offer = sm_info();
      if (appointed_) offer.set(SmInfo::kActivity, kAppointment | (*heir)[SmInfo::kPriority]);
      watch((*heir)[SmInfo::kGuid]);
      services_.log.info("handing the subnet over to {}, which outranks us", peers.name(superior_.guid));
      co_await listener_.before_handover();
      // Even if no reply comes it may have taken over. If it has not, the standby's watch will tell.
      co_await peers.command(superior_.guid, SmControl::kHandover, offer);
      enter(SmState::kStandby, Knowing::kKeep);
      co_return false;
    }
    const auto rival = find_rival();
    if (!rival) break;
    const auto [since, is_new] = rivals_since_.try_emplace(*rival, services_.reactor.now());
    if (is_new)
      services_.log.warn("{} is master too, and should hand over to us; waiting for that",
                         peers.name(*rival));
    if (services_.reactor.now() - since->second > kRivalPatience) {
      known_->sweeper.context().problems.note(
          fmt::format("the SM on {} is master too and does not hand over; stop it", peers.name(*rival)));
      co_return true;
    }
    co_await peers.nudge(*rival);
    co_await vendor::Delay(services_.reactor, kSurveyInterval);
  }
  if (rivals_since_.empty()) co_return true;
  // The rival has gone without a handover, but may have changed anything first.
  enter(SmState::kMaster);
  co_return false;
}

// An SM whose link has just returned can copy our state only after we have activated it. One that never
// copies it is OpenSM.
bool SubnetManager::is_ready_to_inherit(const SmInfo& heir) {
  if (heir[SmInfo::kState] == SmState::kMaster) return true;
  const std::shared_ptr<const View>& view = known_->sweeper.view();
  const auto port = view ? view->find_endport(heir[SmInfo::kGuid]) : std::nullopt;
  if (!port) return false;
  if (!heir_deadline_) heir_deadline_ = services_.reactor.now() + kHeirPatience;
  return keeper_.is_mirrored_by(view->subnet()[*port].lid) || services_.reactor.now() >= *heir_deadline_;
}

std::optional<Guid> SubnetManager::find_rival() const {
  for (const SmInfo& peer : admission().admitted()) {
    if (peer[SmInfo::kState] == SmState::kMaster) return peer[SmInfo::kGuid];
  }
  return std::nullopt;
}

void SubnetManager::receive_sm_info(const vendor::Message& request) {
  const wire::Method method = request.mad[Mad::kMethod];
  if (method != wire::Method::kGet && method != wire::Method::kSet) return;
  const config::Keys& keys = services_.config.keys;
  // Under another master our port may have no key, whatever our own configuration says.
  const Subnet& subnet = known_->sweeper.context().subnet;
  const bool is_keyless_standby = state_ == SmState::kStandby && subnet.local_port() != kNoPort &&
                                  subnet[subnet.local_port()].m_key == Key();
  const bool is_open = keys.m_key == Key() || is_keyless_standby;
  const Key shown = request.mad[wire::Smp::kMKey];
  const bool is_held =
      shown != Key() && subnet.local_port() != kNoPort && subnet[subnet.local_port()].m_key == shown;
  const bool has_m_key =
      is_open || is_held || services_.m_keys.admits(shown, services_.dispatcher.identity().guid, keys);
  if (!has_m_key && (method == wire::Method::kSet || keys.protection_in_force() > 1)) return;
  ++activity_;
  const auto asked = MarkedSmInfo::from(request.mad[wire::Smp::kData].bytes);
  wire::Status status = wire::Status::kOk;
  if (method == wire::Method::kSet) {
    status = obey(static_cast<SmControl>(request.mad[Mad::kModifier]), asked);
  }
  // OpenSM ignores an SM that hides its key, and asks without showing its own.
  Mad reply = request.mad.response(status);
  SmInfo self = sm_info();
  if (!has_m_key && keys.protection_in_force() != 0) self.set(SmInfo::kSmKey, Key());
  MarkedSmInfo data;
  if (method == wire::Method::kGet && asked.is_marked()) {
    data = MarkedSmInfo::from(
        keeper_.answer_sibling(request.mad[wire::Smp::kData], request.mad[wire::Smp::kMKey]).bytes);
  } else {
    data.set(MarkedSmInfo::kMark, MarkedSmInfo::kIbsmd).set(MarkedSmInfo::kEdition, keeper_.edition());
  }
  reply.set(wire::Smp::kData, wire::SmpData::from(data.set(MarkedSmInfo::kInfo, self).bytes));
  services_.dispatcher.send(request.address, reply.bytes);

  // The trap that announced this SM may have been lost.
  Context& context = known_->sweeper.context();
  const auto sender = state_ == SmState::kMaster ? known_->peers.sender_of(request.mad) : std::nullopt;
  if (sender && !context.subnet[*sender].info.has(wire::Capability::kIsSm)) {
    known_->sweeper.dirty().ports.insert(context.place(*sender));
    schedule_.wake();
  }
}

wire::Status SubnetManager::obey(SmControl control, const MarkedSmInfo& command) {
  const SmInfo sender = command[MarkedSmInfo::kInfo];
  const auto next = state_after(state_, control, sender[SmInfo::kState]);
  const Key key = sender[SmInfo::kSmKey];
  const bool has_our_key = is_our_key(services_.config.keys.sm_key, key) || keeper_.knows_sm_key(key);
  const bool is_ignored = control != SmControl::kHandover && admission().is_unlisted(sender[SmInfo::kGuid]);
  if (!next || is_stopped_ || !has_our_key || is_ignored) return wire::Status::kInvalidValue;
  if (control == SmControl::kAcknowledge) return wire::Status::kOk;

  const Guid from = sender[SmInfo::kGuid];
  services_.log.info("the SM on {} has told us to be {}", known_->peers.name(from), name_of(*next));
  if (control == SmControl::kHandover) {
    predecessor_ = from;
    keeper_.note_master(command.is_marked());
  }
  if (control == SmControl::kHandover && (sender[SmInfo::kActivity] & ~kPriorityMask) == kAppointment)
    listener_.on_appointed(sender[SmInfo::kActivity] & kPriorityMask);
  watch(from);
  enter(*next,
        *next == SmState::kMaster || *next == SmState::kDiscovering ? Knowing::kForget : Knowing::kKeep);
  return wire::Status::kOk;
}

void SubnetManager::receive_trap(const vendor::Message& trap) {
  if (is_stopped_ || (state_ != SmState::kMaster && state_ != SmState::kDiscovering)) return;
  Sweeper& sweeper = known_->sweeper;
  const auto notice = traps_.receive(trap, sweeper.view().get(), sweeper.dirty());
  if (!notice || state_ != SmState::kMaster) return;
  schedule_.wake();
  listener_.on_trap(*notice);
}

}  // namespace ibsmd::sm
