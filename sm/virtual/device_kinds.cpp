#include "sm/virtual/device_kinds.hpp"

#include <numeric>

#include "vendor/wire/adaptive_routing.hpp"

namespace ibsmd::sm {

using vendor::Task;

DeviceKinds::Kind DeviceKinds::kind_of(PortIndex port) const {
  const wire::NodeInfo& info = subnet_.node_of(port).info;
  return {info[wire::NodeInfo::kVendorId], info[wire::NodeInfo::kDeviceId], info[wire::NodeInfo::kRevision]};
}

Task<> DeviceKinds::meet(const std::vector<PortIndex>& hosts, std::size_t tries) {
  using wire::GeneralInfo;
  for (const PortIndex port : hosts) {
    auto& [kind, facts] = *kinds_.try_emplace(kind_of(port)).first;
    if (std::get<0>(kind) != wire::kMellanoxVendorId || facts.has_capability || facts.silences >= tries ||
        is_capable(port))
      continue;
    const auto reply =
        co_await context_.smps.get<GeneralInfo>(subnet_.target(port), GeneralInfo::kCapabilitiesModifier);
    if (reply || reply.outcome == vendor::SmpOutcome::kRefused) {
      facts.has_capability = reply && reply.data[GeneralInfo::kHasVirtualization];
    } else if (++facts.silences == tries && tries > 1) {
      context_.log.warn(
          "adapters like {} do not say whether they have virtual ports; `ibsmctl sweep` asks again",
          subnet_.name(port));
    }
  }
}

void DeviceKinds::forget_doubts() {
  for (auto& [kind, facts] : kinds_) {
    if (facts.verdict != Verdict::kConfirmed) facts = {};
  }
}

bool DeviceKinds::is_capable(PortIndex port) const {
  return subnet_[port].info.has(wire::Capability2::kVirtualization) || facts_of(port).has_capability == true;
}

void DeviceKinds::refute(PortIndex port, std::string objection) {
  Facts& facts = kinds_.at(kind_of(port));
  if (facts.verdict != Verdict::kUndecided) return;
  facts.verdict = Verdict::kRefuted;
  facts.objection = std::move(objection);
}

Task<DeviceKinds::Verdict> DeviceKinds::try_modifiers(PortIndex port, std::uint16_t top_index) {
  using wire::VPortInfo;
  using wire::VPortStates;
  constexpr std::size_t kMostTried = 8;
  Facts& facts = kinds_.at(kind_of(port));
  if (facts.verdict != Verdict::kUndecided || top_index == 0) co_return facts.verdict;
  const auto states = co_await context_.smps.get<VPortStates>(subnet_.target(port), 0);
  if (states.outcome == vendor::SmpOutcome::kRefused) refute(port, states.complaint());
  if (!states) co_return facts.verdict;

  // Those that are up say most.
  std::vector<std::uint16_t> indexes(std::min<std::size_t>(top_index + 1U, VPortStates::kEntries));
  std::iota(indexes.begin(), indexes.end(), 0);
  std::ranges::stable_sort(indexes, std::greater(),
                           [&](std::uint16_t index) { return states.data.at(index); });
  indexes.resize(std::min(indexes.size(), kMostTried));
  std::optional<Guid> first;
  for (const std::uint16_t index : indexes) {
    const auto info =
        co_await context_.smps.get<VPortInfo>(subnet_.target(port), wire::virtual_port_modifier(index));
    const bool is_up = states.data.at(index) > wire::PortState::kDown;
    if (is_up && info.outcome == vendor::SmpOutcome::kRefused) refute(port, info.complaint());
    if (!info || info.data[VPortInfo::kPortGuid] == Guid()) continue;
    if (info.data[VPortInfo::kState] != states.data.at(index)) {
      // The state may have changed in between.
      const auto again = co_await context_.smps.get<VPortStates>(subnet_.target(port), 0);
      if (again && again.data == states.data)
        refute(port, "gives other states in VPortInfo than in VPortState");
      break;
    }
    if (first == info.data[VPortInfo::kPortGuid]) refute(port, "gives one GUID for two virtual ports");
    if (first && facts.verdict == Verdict::kUndecided) facts.verdict = Verdict::kConfirmed;
    if (facts.verdict != Verdict::kUndecided) break;
    first = info.data[VPortInfo::kPortGuid];
  }
  co_return facts.verdict;
}

}  // namespace ibsmd::sm
