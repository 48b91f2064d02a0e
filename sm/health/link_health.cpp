#include "sm/health/link_health.hpp"

#include "sm/health/link_training.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;

constexpr auto kReviewInterval = 5s;
// A trap that no discovery has explained by then is about something else.
constexpr auto kLinkTrapLife = 2s;
// More than this at once is a power cut, and no fault of the cables.
constexpr std::size_t kMostCablesBlamed = 1000;
constexpr std::uint32_t kPortsSurveyedPerSlice = 4096;

}  // namespace

LinkHealth::LinkHealth(const Services& services, std::set<Place>& held_down,
                       std::function<void()> on_held_down_changed)
    : services_(services),
      held_down_(held_down),
      on_held_down_changed_(std::move(on_held_down_changed)),
      settings_(services.config.health),
      records_(settings_, services.log, services.reactor.clock()),
      poller_(services, view_, std::bind_front(&LinkHealth::note_growth, this)),
      review_(services.reactor),
      update_(services.reactor),
      has_new_view_(services.reactor) {}

void LinkHealth::on_view(std::shared_ptr<const View> view) {
  const bool is_first = !std::exchange(view_, std::move(view));
  has_new_view_.raise();
  if (!is_first) return;
  poller_.start();
  surveying_ = survey_training();
}

void LinkHealth::reconfigure() {
  if (std::exchange(settings_, services_.config.health) == services_.config.health || !view_) return;
  poller_.start();
  update_held_down();
}

void LinkHealth::inherit(const std::vector<HoldDown>& hold_downs) {
  for (const HoldDown& hold_down : hold_downs) records_.inherit(hold_down);
  held_down_ = records_.held_down();
  act_on_records();
}

void LinkHealth::stop() {
  surveying_ = {};
  poller_.stop();
  review_.cancel();
  update_.cancel();
  records_.clear();
  link_traps_.clear();
  shortfalls_ = {};
  held_down_.clear();
  view_.reset();
}

std::vector<LinkProblem> LinkHealth::problems() const {
  std::vector<LinkProblem> all = records_.problems(kMostListed);
  all.insert(all.end(), shortfalls_.listed.begin(), shortfalls_.listed.end());
  return all;
}

std::size_t LinkHealth::count(LinkProblem::Kind kind) const {
  if (kind == LinkProblem::Kind::kNarrow) return shortfalls_.narrow;
  return kind == LinkProblem::Kind::kSlow ? shortfalls_.slow : records_.count(kind);
}

std::size_t LinkHealth::count() const {
  return count(LinkProblem::Kind::kFlapping) + count(LinkProblem::Kind::kErroring) + shortfalls_.narrow +
         shortfalls_.slow;
}

void LinkHealth::on_cables(const CableChanges& changes) {
  if (!view_) return;
  for (const Cable& cable : changes.gained) {
    poller_.note_link_up(cable.one);
    poller_.note_link_up(cable.other);
  }
  if (changes.lost.size() + changes.gained.size() > kMostCablesBlamed) return;
  note_losses(changes);
  // The ports have counted every flap, however many the sweep has taken for one.
  for (const Cable& cable : changes.gained) {
    poller_.look_soon(cable.one);
    poller_.look_soon(cable.other);
  }
  act_on_records();
}

void LinkHealth::note_losses(const CableChanges& changes) {
  CablesByNode lost;
  std::set<Place> back_again;
  for (const Cable& cable : changes.gained) back_again.insert({cable.one, cable.other});
  for (const Cable& cable : changes.lost) {
    ++lost[cable.one.node];
    ++lost[cable.other.node];
  }
  for (const Cable& cable : changes.lost) {
    // The cables behind a lost one are out of sight, which is not to be down.
    if (!back_again.contains(cable.one) && !is_witness(cable.one, lost) && !is_witness(cable.other, lost))
      continue;
    if (const auto ends = ends_of(cable.one, cable.other))
      records_.note_flaps(*ends, std::max<std::uint64_t>(1, flaps_by_traps(cable, lost)));
  }
  for (const auto& [node, count] : lost) link_traps_.erase(node);
}

// Whether this end is on a switch that is still in sight, and so has seen the link go down.
bool LinkHealth::is_witness(Place end, const CablesByNode& lost) const {
  const Subnet& subnet = view_->subnet();
  const auto node = subnet.find_node(end.node);
  if (!node || !subnet[*node].is_switch()) return false;
  std::size_t cables = 0;
  for (std::size_t number = 1; number <= subnet[*node].port_count(); ++number)
    cables += subnet[subnet.port_at(*node, number)].linked() ? 1 : 0;
  return cables > lost.at(end.node);
}

// A switch sends a trap as a link goes and another as it comes, but does not say which link.
std::uint64_t LinkHealth::flaps_by_traps(const Cable& cable, const CablesByNode& lost) const {
  const Subnet& subnet = view_->subnet();
  std::optional<std::uint64_t> fewest;
  for (const Place end : {cable.one, cable.other}) {
    const auto node = subnet.find_node(end.node);
    if (!node || !subnet[*node].is_switch()) continue;
    const auto traps = link_traps_.find(end.node);
    if (lost.at(end.node) != 1 || traps == link_traps_.end()) return 0;
    if (services_.reactor.now() - traps->second.first > kLinkTrapLife) return 0;
    fewest = std::min(fewest.value_or(traps->second.count), traps->second.count);
  }
  return fewest.value_or(0) / 2;
}

void LinkHealth::on_trap(const wire::Notice& notice) {
  using wire::Notice;
  using wire::TrapNumber;
  if (!view_ || !notice[Notice::kIsGeneric]) return;
  const auto issuer = view_->find_endport(notice[Notice::kIssuerLid]);
  if (!issuer) return;
  const Guid node = view_->subnet().node_of(*issuer).guid();
  const TrapNumber number = notice[Notice::kNumber];
  if (number == TrapNumber::kLinkChanged) {
    LinkTraps& traps = link_traps_[node];
    if (services_.reactor.now() - traps.first > kLinkTrapLife) traps = {0, services_.reactor.now()};
    ++traps.count;
  } else if (number >= TrapNumber::kLinkIntegrity && number <= TrapNumber::kFlowControlWatchdog) {
    const auto ends = ends_at({node, notice[Notice::kSubjectPort]});
    if (!ends) return;
    records_.note_error_trap(*ends);
    poller_.look_soon(ends->one.place);
    act_on_records();
  }
}

void LinkHealth::note_growth(Place place, const ErrorGrowth& growth) {
  if (growth.errors.counts == ErrorCounts().counts) return;
  if (const auto ends = ends_at(place)) records_.note_growth(*ends, growth);
  act_on_records();
}

std::optional<CableRecords::Ends> LinkHealth::ends_of(Place one, Place other) const {
  const Subnet& subnet = view_->subnet();
  const auto near = subnet.find_node(one.node);
  const auto far = subnet.find_node(other.node);
  if (!near || !far) return std::nullopt;
  return CableRecords::Ends{{one, fmt::format("{}[{}]", subnet.name(*near), one.port)},
                            {other, fmt::format("{}[{}]", subnet.name(*far), other.port)},
                            subnet[*near].is_switch() && subnet[*far].is_switch()};
}

std::optional<CableRecords::Ends> LinkHealth::ends_at(Place place) const {
  const Subnet& subnet = view_->subnet();
  const auto port = find_cabled_port(subnet, place);
  if (!port) return std::nullopt;
  const PortIndex peer = subnet[*port].peer;
  return ends_of(place, subnet.place(peer));
}

void LinkHealth::act_on_records() {
  if (records_.take_news()) update_.start({}, [this] { update_held_down(); });
  if (records_.empty() || review_.pending()) return;
  review_.start(kReviewInterval, [this] {
    records_.review();
    act_on_records();
  });
}

void LinkHealth::update_held_down() {
  std::set<Place> places = records_.held_down();
  if (places == held_down_) return;
  held_down_ = std::move(places);
  on_held_down_changed_();
}

vendor::Task<> LinkHealth::survey_training() {
  while (true) {
    co_await has_new_view_.wait();
    const std::shared_ptr<const View> view = view_;
    const Subnet& subnet = view->subnet();
    Shortfalls found;
    for (std::uint32_t slot = 0; slot < subnet.port_slots(); ++slot) {
      if ((slot + 1) % kPortsSurveyedPerSlice == 0) co_await vendor::Delay(services_.reactor);
      const PortIndex port(slot);
      if (subnet[port].peer < port || !subnet.node_of(port).present) continue;
      const auto kind = find_shortfall(subnet, port);
      if (!kind) continue;
      ++(kind == LinkProblem::Kind::kNarrow ? found.narrow : found.slow);
      if (found.listed.size() < kMostListed) found.listed.push_back(describe_shortfall(subnet, port, *kind));
    }
    shortfalls_ = std::move(found);
  }
}

}  // namespace ibsmd::sm
