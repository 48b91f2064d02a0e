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
  context_.problems.note(
      fmt::format("links.fdr10 is not in force on {} of the ports: {} {}; restart it, or write `unchanged`",
                  ports.size(), subnet_.name(ports.front()), outcomes_[ports.front()].failure->complaint()));
}

bool Fdr10Programmer::may_have_fdr10(PortIndex port) const {
  return wire::has_nvidia_attributes(subnet_.node_of(port).info) &&
         wire::active_speed(subnet_[port].info, subnet_[subnet_.endport_of(port)].info) <= LinkSpeed::kQdr;
}

Task<> Fdr10Programmer::program_port(PortIndex port) {
  using Info = wire::ExtendedPortInfo;
  const config::Fdr10 wanted = context_.config.links.fdr10;
  if (outcomes_[port].wanted == wanted) co_return;
  const std::uint8_t speeds = wanted == config::Fdr10::kEnabled ? Info::kFdr10 : 0;
  const auto is_as_wanted = [speeds](const Info& info) {
    return (info[Info::kSpeedSupported] & Info::kFdr10) == 0 ||
           (info[Info::kSpeedEnabled] & Info::kFdr10) == speeds;
  };
  const vendor::SmpTarget target = subnet_.target(port);
  auto reply = co_await context_.smps.get<Info>(target, subnet_[port].number);
  // Devices from before FDR10 refuse the attribute, or drop it.
  if (!reply || is_as_wanted(reply.data)) {
    outcomes_[port] = {wanted};
    co_return;
  }
  reply.data.set(Info::kChangeEnable, 1).set(Info::kSpeedEnabled, speeds);
  reply = co_await checked_set(context_.smps, target, subnet_[port].number, reply.data, is_as_wanted);
  outcomes_[port] = {wanted};
  if (!reply) outcomes_[port].failure = reply;
}

}  // namespace ibsmd::sm
