#include "sm/health/counter_poller.hpp"

#include "sm/subnet/agent_address.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;
using vendor::Task;
using wire::ExtendedPortCounters;
using wire::PortCounters;

// Each device gets one request at a time: its agent is firmware, and slow.
constexpr std::size_t kDevicesPolledAtOnce = 8;
constexpr vendor::Patience kCounterPatience{.timeout = 1s, .retries = 1};
// Time for a link to become Active and for its routes to be programmed.
constexpr auto kSettlingTime = 500ms;
constexpr std::size_t kMostSuspects = 256;
constexpr std::uint32_t kFullWait = std::numeric_limits<std::uint32_t>::max();

}  // namespace

std::optional<PortIndex> find_cabled_port(const Subnet& subnet, Place place) {
  const auto port = subnet.find_port(place);
  return port && subnet[*port].linked() ? port : std::nullopt;
}

CounterPoller::CounterPoller(const Services& services, const std::shared_ptr<const View>& view,
                             GrowthHandler on_growth)
    : services_(services),
      view_(view),
      on_growth_(std::move(on_growth)),
      client_(services.reactor, services.dispatcher, wire::MadClass::kPerformance),
      has_suspects_(services.reactor) {}

void CounterPoller::start() {
  rounds_ = {};
  closer_looks_ = {};
  if (services_.config.health.poll_interval == 0s) return;
  rounds_ = poll_in_rounds();
  closer_looks_ = poll_suspects();
}

void CounterPoller::stop() {
  rounds_ = {};
  closer_looks_ = {};
  suspects_.clear();
  devices_.clear();
  tallies_ = {};
}

void CounterPoller::look_soon(Place place) {
  if (suspects_.size() < kMostSuspects) suspects_.insert(place);
  has_suspects_.raise();
}

void CounterPoller::note_link_up(Place place) {
  if (devices_.contains(place.node)) tallies_.edit(place).note_link_up();
}

Task<> CounterPoller::poll_in_rounds() {
  co_await vendor::Delay(services_.reactor, kSettlingTime);
  while (true) {
    const TimePoint next_round = services_.reactor.now() + services_.config.health.poll_interval;
    std::vector<Guid> nodes;
    for (const NodeIndex node : view_->subnet().nodes()) nodes.push_back(view_->subnet()[node].guid());
    erase_if(devices_, [this](const auto& entry) {
      if (view_->subnet().find_node(entry.first)) return false;
      tallies_.forget(entry.first);
      return true;
    });
    auto round = vendor::for_each(services_.reactor, std::move(nodes), kDevicesPolledAtOnce,
                                  std::bind_front(&CounterPoller::poll_node, this));
    co_await round;
    ++counters_.rounds;
    co_await vendor::Delay(services_.reactor, next_round - services_.reactor.now());
  }
}

Task<> CounterPoller::poll_suspects() {
  while (true) {
    co_await has_suspects_.wait();
    co_await vendor::Delay(services_.reactor, kSettlingTime);
    const std::set<Place> suspects = std::exchange(suspects_, {});
    for (const Place place : suspects) {
      co_await poll_port(place);
      co_await vendor::Delay(services_.reactor, pause_between_ports());
    }
  }
}

Task<> CounterPoller::poll_node(Guid node) {
  const auto index = view_->subnet().find_node(node);
  const std::size_t port_count = index ? view_->subnet()[*index].port_count() : 0;
  // A silent device is not waited for at each of its ports.
  constexpr unsigned kMostFailuresInARow = 2;
  unsigned failures_in_a_row = 0;
  for (std::size_t number = 1; number <= port_count && failures_in_a_row < kMostFailuresInARow; ++number) {
    const Place place{node, static_cast<PortNumber>(number)};
    if (!address_of(place)) continue;
    const bool has_answered = co_await poll_port(place);
    co_await vendor::Delay(services_.reactor, pause_between_ports());
    failures_in_a_row = has_answered ? 0 : failures_in_a_row + 1;
  }
}

Task<bool> CounterPoller::poll_port(Place place) {
  if (const bool is_known = co_await meet_device(place); !is_known) co_return false;
  if (const bool has_answered = co_await read_errors(place); !has_answered) co_return false;
  co_await reset_full_counters(place);

  if (device_at(place).has_extended_counters) co_await read_traffic(place);
  co_return true;
}

Task<bool> CounterPoller::meet_device(Place place) {
  using Info = wire::PerformanceClassInfo;
  if (devices_.contains(place.node)) co_return true;
  const Info blank;
  const auto info = co_await ask(place, wire::Method::kGet, blank);
  if (!info) co_return false;
  Device& device = devices_[place.node];
  device.has_extended_counters =
      (*info)[Info::kHasExtendedCounters] || (*info)[Info::kHasExtendedDataCounters];
  device.has_wide_wait = device.has_extended_counters && (*info)[Info::kHasAdditionalCounters];
  device.has_narrow_wait = !device.has_wide_wait && (*info)[Info::kHasTransmitWait];
  co_return true;
}

Task<> CounterPoller::read_traffic(Place place) {
  ExtendedPortCounters request;
  request.set(ExtendedPortCounters::kPort, place.port);
  const auto reading = co_await ask(place, wire::Method::kGet, request);
  if (!reading) co_return;
  const TimePoint now = services_.reactor.now();
  counters_.transmitted_bytes += tallies_.edit(place).record(*reading, now);
  if (device_at(place).has_wide_wait)
    counters_.wait_ticks +=
        tallies_.edit(place).record_wait((*reading)[ExtendedPortCounters::kTransmitWait], false, now);
}

Task<bool> CounterPoller::read_errors(Place place) {
  PortCounters basic;
  basic.set(PortCounters::kPort, place.port);
  const auto errors = co_await ask(place, wire::Method::kGet, basic);
  if (!errors || !view_) co_return false;
  ++counters_.readings;
  const std::uint16_t full_before = tallies_.edit(place).nearly_full();
  const ErrorGrowth growth = tallies_.edit(place).record(*errors, services_.reactor.now());
  if (device_at(place).has_narrow_wait) {
    const std::uint32_t ticks = (*errors)[PortCounters::kTransmitWait];
    counters_.wait_ticks +=
        tallies_.edit(place).record_wait(ticks, ticks == kFullWait, services_.reactor.now());
  }
  record_full_counters(place, full_before);
  counters_.errors += growth.errors;
  on_growth_(place, growth);
  co_return true;
}

// The log is not throttled, since this may be the site's only evidence. The pace of the polling bounds it.
void CounterPoller::record_full_counters(Place place, std::uint16_t already_logged) {
  const PortTally& counted = tallies_.edit(place);
  const std::uint16_t full = counted.nearly_full();
  if (full == 0) return;
  const Subnet& subnet = view_->subnet();
  const auto node = subnet.find_node(place.node);
  const bool is_listed = full_counters_.contains(place);
  FullCounters unlisted;
  FullCounters& record =
      is_listed || full_counters_.size() < kMostFullPorts ? full_counters_[place] : unlisted;
  record.port_name =
      fmt::format("{}[{}]", node ? subnet.name(*node) : fmt::format("{}", place.node), place.port);

  std::string values;
  for (std::size_t at = 0; at < kPortErrorNames.size(); ++at) {
    if ((full >> at & 1) == 0) continue;
    record.values.counts[at] = counted.reading(at);
    values += fmt::format("{}{} {}", values.empty() ? "" : ", ", kPortErrorNames[at], counted.reading(at));
  }
  if ((full & ~already_logged) == 0) return;
  services_.log.log(is_listed ? spdlog::level::info : spdlog::level::warn,
                    "error counters of {} are full or nearly so: {}; {}", record.port_name, values,
                    services_.config.health.reset_full_counters
                        ? "they are reset, so that they go on counting"
                        : "they stop when full, so reset them to see further errors");
}

// Other tools read these counters too, so only those that would otherwise stop are reset.
Task<> CounterPoller::reset_full_counters(Place place) {
  const std::uint16_t select = tallies_.edit(place).nearly_full();
  const bool is_wait_full =
      device_at(place).has_narrow_wait && tallies_.edit(place).wait_reading() >= kFullWait / 4 * 3;
  if ((select == 0 && !is_wait_full) || !services_.config.health.reset_full_counters) co_return;
  PortCounters request;
  request.set(PortCounters::kPort, place.port)
      .set(PortCounters::kSelect, select)
      .set(PortCounters::kSelect2, is_wait_full ? 1 : 0);
  const auto reply = co_await ask(place, wire::Method::kSet, request);
  if (!reply) co_return;
  ++counters_.resets;
  if (const auto record = full_counters_.find(place); record != full_counters_.end()) ++record->second.resets;
  // An agent may accept the Set and keep its counts, which would then be taken for new errors.
  co_await read_errors(place);
}

template <class Attribute>
Task<std::optional<Attribute>> CounterPoller::ask(Place place, wire::Method method, Attribute payload) {
  const std::optional<vendor::Address> address = address_of(place);
  if (!address) co_return std::nullopt;
  wire::Mad request = wire::Mad::request(wire::MadClass::kPerformance, method, Attribute::kAttribute);
  request.set(wire::Performance::kData, wire::Bytes<192>::from(payload.bytes));
  const auto reply = co_await client_.ask(*address, request, kCounterPatience);
  if (reply && reply->mad[wire::Mad::kStatus] == wire::Status::kOk &&
      reply->mad[wire::Mad::kAttribute] == Attribute::kAttribute) {
    co_return Attribute::from(reply->mad[wire::Performance::kData].bytes);
  }
  ++counters_.failures;
  co_return std::nullopt;
}

std::optional<vendor::Address> CounterPoller::address_of(Place place) const {
  if (!view_) return std::nullopt;
  const auto port = find_cabled_port(view_->subnet(), place);
  return port ? agent_address(*view_, view_->subnet().endport_of(*port), services_.config) : std::nullopt;
}

CounterPoller::Device CounterPoller::device_at(Place place) const {
  const auto found = devices_.find(place.node);
  return found == devices_.end() ? Device() : found->second;
}

Duration CounterPoller::pause_between_ports() const {
  return Duration(1s) * static_cast<int>(kDevicesPolledAtOnce) / services_.config.health.ports_per_second;
}

}  // namespace ibsmd::sm
