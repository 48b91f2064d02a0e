#include "sm/program/fdr10_programmer.hpp"

#include "sm/program/checked_set.hpp"
#include "vendor/wire/adaptive_routing.hpp"

namespace ibsmd::sm {

using vendor::Task;

Task<> Fdr10Programmer::program() {
  const config::Fdr10 wanted = context_.config.links.fdr10;
  if (wanted == config::Fdr10::kUnchanged) co_return;
  std::vector<PortIndex> ports;
  for (PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
    if (quarantine_.admits_link(port) && may_have_fdr10(port) && may_have_fdr10(subnet_[port].peer))
      ports.push_back(port);
  }
  const auto program_one = [this](PortIndex port) { return program_port(port); };
  co_await context_.across_devices(ports, program_one);

  std::erase_if(ports, [this](PortIndex port) { return !outcomes_[port].failure; });
  if (ports.empty()) co_return;
  const Outcome& first = outcomes_[ports.front()];
  context_.problems.note(
      fmt::format("links.fdr10 is not in force on {} of the ports: {} {}; {}, or write `unchanged`",
                  ports.size(), subnet_.name(ports.front()), first.failure->complaint(),
                  first.tries_left > 0 ? "run `ibsmctl sweep`" : "restart it"));
}

bool Fdr10Programmer::may_have_fdr10(PortIndex port) const {
  return wire::has_nvidia_attributes(subnet_.node_of(port).info) &&
         wire::active_speed(subnet_[port].info, subnet_[subnet_.endport_of(port)].info) <= LinkSpeed::kQdr;
}

Task<> Fdr10Programmer::program_port(PortIndex port) {
  using Info = wire::ExtendedPortInfo;
  const config::Fdr10 wanted = context_.config.links.fdr10;
  if (outcomes_[port].wanted != wanted) outcomes_[port] = {wanted};
  if (outcomes_[port].tries_left == 0) co_return;
  const std::uint8_t speeds = wanted == config::Fdr10::kEnabled ? Info::kFdr10 : 0;
  const auto is_as_wanted = [speeds](const Info& info) {
    return (info[Info::kSpeedSupported] & Info::kFdr10) == 0 ||
           (info[Info::kSpeedEnabled] & Info::kFdr10) == speeds;
  };
  const vendor::SmpTarget target = subnet_.target(port);
  auto reply = co_await context_.smps.get<Info>(target, subnet_[port].number);
  const bool is_from_before_fdr10 = reply.outcome == vendor::SmpOutcome::kRefused;
  if (reply && !is_as_wanted(reply.data)) {
    reply.data.set(Info::kChangeEnable, 1).set(Info::kSpeedEnabled, speeds);
    reply = co_await checked_set(context_.smps, target, subnet_[port].number, reply.data, is_as_wanted);
  }
  Outcome& outcome = outcomes_[port];
  outcome.failure = reply || is_from_before_fdr10 ? std::nullopt : std::optional<vendor::SmpVerdict>(reply);
  outcome.tries_left = reply.outcome == vendor::SmpOutcome::kSilent ? outcome.tries_left - 1 : 0;
}

}  // namespace ibsmd::sm
