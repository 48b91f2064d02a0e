#include "daemon/plan/rehearsal_port.hpp"

#include "sm/policy/port_settings.hpp"

namespace ibsmd::daemon {
namespace {

using wire::Mad;
using wire::PortInfo;
using wire::Smp;

wire::DirectedPath path_of(const Mad& smp, std::size_t hops) {
  wire::DirectedPath path;
  for (std::size_t hop = 1; hop <= hops; ++hop) path = path.then(smp[Smp::kInitialPath].bytes.at(hop));
  return path;
}

// Forwarding tables are too many to keep, and one sweep never reads what it has written of them.
bool is_read_again(wire::AttributeId attribute) {
  return attribute == PortInfo::kAttribute || attribute == wire::SwitchInfo::kAttribute ||
         attribute == wire::PKeyBlock::kAttribute;
}

auto subject_of(const Mad& smp, const wire::DirectedPath& path) {
  return std::tuple(path.text(), smp[Mad::kAttribute],
                    smp[Mad::kModifier] & ~PortInfo::kExtendedSpeedsModifier);
}

PortInfo after_set(const PortInfo& before, PortInfo set) {
  const auto keep_if_zero = [&](auto... field) {
    (..., set.set(field, set[field] == decltype(set[field]){} ? before[field] : set[field]));
  };
  keep_if_zero(PortInfo::kState, PortInfo::kPhysicalState, PortInfo::kLinkDownDefault,
               PortInfo::kWidthEnabled, PortInfo::kSpeedEnabled, PortInfo::kExtendedSpeedEnabled,
               PortInfo::kExtendedSpeed2Enabled);
  const auto enable = [&](auto enabled, auto supported) {
    if (set[enabled] != before[enabled])
      set.set(enabled, static_cast<std::uint8_t>(set[enabled] & before[supported]));
  };
  if (set[PortInfo::kExtendedSpeedEnabled] == sm::kNoExtendedSpeeds)
    set.set(PortInfo::kExtendedSpeedEnabled, 0);
  enable(PortInfo::kWidthEnabled, PortInfo::kWidthSupported);
  enable(PortInfo::kSpeedEnabled, PortInfo::kSpeedSupported);
  enable(PortInfo::kExtendedSpeedEnabled, PortInfo::kExtendedSpeedSupported);
  enable(PortInfo::kExtendedSpeed2Enabled, PortInfo::kExtendedSpeed2Supported);
  return set;
}

}  // namespace

vendor::SendResult RehearsalPort::send(const vendor::Address& /*to*/, std::span<const std::uint8_t> bytes,
                                       vendor::Patience patience) {
  const Mad request = Mad::from(bytes);
  if (request[Mad::kClass] != wire::MadClass::kSubnetDirected) return vendor::SendResult::kRefused;
  const wire::DirectedPath path = path_of(request, request[Smp::kHopCount]);
  const auto held = held_.find(subject_of(request, path));
  if (request[Mad::kMethod] != wire::Method::kGet) {
    pretend(request, path);
  } else if (held != held_.end() && held->second.is_rehearsed) {
    deliver({.mad = request.response().set(Smp::kData, held->second.data)});
  } else {
    reads_.remove_if([](const vendor::Task<>& task) { return !task.running(); });
    reads_.push_back(read(request, path, patience.timeout));
  }
  return vendor::SendResult::kSent;
}

vendor::Task<> RehearsalPort::read(Mad request, wire::DirectedPath path, std::chrono::milliseconds timeout) {
  // The rehearsal's queue knows the devices, and keeps their windows. Here they count as one.
  const vendor::SmpRequest get{{path, Guid(), request[Smp::kMKey]},
                               wire::Method::kGet,
                               request[Mad::kAttribute],
                               request[Mad::kModifier],
                               request[Smp::kData],
                               timeout};
  const auto reply = co_await fabric_.exchange<wire::SmpData>(get);
  if (reply && get.attribute == wire::NodeInfo::kAttribute && request[Smp::kHopCount] == 1)
    port_facing_us_ = wire::NodeInfo::from(reply.data.bytes)[wire::NodeInfo::kLocalPort];
  if (reply && (get.attribute == PortInfo::kAttribute || get.attribute == wire::SwitchInfo::kAttribute))
    held_[subject_of(request, path)] = {reply.data};
  const bool is_answered = reply || reply.outcome == vendor::SmpOutcome::kRefused;
  deliver({.mad = is_answered ? request.response(reply.status).set(Smp::kData, reply.data) : request,
           .timed_out = !is_answered});
}

void RehearsalPort::pretend(const Mad& request, const wire::DirectedPath& path) {
  const wire::AttributeId attribute = request[Mad::kAttribute];
  ++sets_.count[attribute];
  wire::SmpData data = request[Smp::kData];
  if (attribute == PortInfo::kAttribute) {
    auto set = PortInfo::from(data.bytes);
    if (set[PortInfo::kState] == wire::PortState::kDown) {
      sets_.restarted_hosts.insert(path.text());
      set.set(PortInfo::kState, wire::PortState::kInit);
      restart_facing_port(request);
    }
    data = wire::SmpData::from(
        after_set(PortInfo::from(held_[subject_of(request, path)].data.bytes), set).bytes);
  } else if (attribute == wire::SwitchInfo::kAttribute) {
    constexpr auto kChange = wire::SwitchInfo::kPortStateChange;
    auto set = wire::SwitchInfo::from(data.bytes);
    const bool had_change = wire::SwitchInfo::from(held_[subject_of(request, path)].data.bytes)[kChange];
    // Writing a one clears it.
    data = wire::SmpData::from(set.set(kChange, had_change && !set[kChange]).bytes);
  }
  if (is_read_again(attribute)) held_[subject_of(request, path)] = {data, true};
  deliver({.mad = request.response().set(Smp::kData, data)});
}

template <class Attribute>
void RehearsalPort::amend(const wire::DirectedPath& path, std::uint32_t modifier, auto field, auto value) {
  const auto held = held_.find({path.text(), Attribute::kAttribute, modifier});
  if (held == held_.end()) return;
  held->second = {wire::SmpData::from(Attribute::from(held->second.data.bytes).set(field, value).bytes),
                  true};
}

// The switch at the other end of a host's link sees it fall too.
void RehearsalPort::restart_facing_port(const Mad& request) {
  const std::size_t hops = request[Smp::kHopCount];
  const wire::DirectedPath path =
      hops == 0 ? wire::DirectedPath().then(identity_.number) : path_of(request, hops - 1);
  const PortNumber port = hops == 0 ? port_facing_us_ : request[Smp::kInitialPath].bytes.at(hops);
  amend<PortInfo>(path, port, PortInfo::kState, wire::PortState::kInit);
  amend<wire::SwitchInfo>(path, 0, wire::SwitchInfo::kPortStateChange, true);
}

void RehearsalPort::deliver(vendor::Message message) {
  replies_.push_back(std::move(message));
  if (on_readable_) when_readable(std::exchange(on_readable_, nullptr));
}

vendor::ReceiveResult RehearsalPort::receive(vendor::Message& into) {
  if (replies_.empty()) return vendor::ReceiveResult::kEmpty;
  into = std::move(replies_.front());
  replies_.pop_front();
  return vendor::ReceiveResult::kReceived;
}

void RehearsalPort::when_readable(std::function<void()> handler) {
  readable_.cancel();
  on_readable_ = nullptr;
  if (handler && !replies_.empty()) return readable_.start({}, std::move(handler));
  on_readable_ = std::move(handler);
}

}  // namespace ibsmd::daemon
