#include "sm/program/switch_info.hpp"

#include "sm/program/checked_set.hpp"

namespace ibsmd::sm {

vendor::Task<vendor::SmpVerdict> set_switch_info(Context& context, NodeIndex node, wire::SwitchInfo wanted) {
  using wire::SwitchInfo;
  // Echoing this bit would clear it, and lose a change that we have yet to read.
  wanted.set(SwitchInfo::kPortStateChange, false);
  const SwitchInfo before = context.subnet[node].switch_info;
  const auto is_kept = [&](const SwitchInfo& held) {
    const auto keeps = [&](auto top) { return !differ(before, wanted, top) || !differ(held, wanted, top); };
    return keeps(SwitchInfo::kLinearTop) && keeps(SwitchInfo::kMulticastTop);
  };
  const vendor::SmpTarget target = context.subnet.target(context.subnet[node].first_port);
  const auto reply = co_await checked_set(context.smps, target, 0, wanted, is_kept);
  if (reply)
    context.subnet[node].switch_info = wanted.set(SwitchInfo::kLifeTime, reply.data[SwitchInfo::kLifeTime]);
  co_return reply;
}

std::vector<std::vector<NodeIndex>> waves_for_raising_tops(const Subnet& subnet,
                                                           std::vector<NodeIndex> switches) {
  std::vector<std::vector<NodeIndex>> waves;
  while (!switches.empty()) {
    std::vector<NodeIndex>& wave = waves.emplace_back();
    std::vector<NodeIndex> later;
    std::vector<bool> is_beside_wave(subnet.node_slots());
    for (const NodeIndex node : switches) {
      if (is_beside_wave[node.value]) {
        later.push_back(node);
        continue;
      }
      wave.push_back(node);
      for (std::size_t number = 1; number <= subnet[node].port_count(); ++number) {
        const Port& port = subnet[subnet.port_at(node, number)];
        if (port.linked()) is_beside_wave[subnet[port.peer].node.value] = true;
      }
    }
    switches = std::move(later);
  }
  return waves;
}

}  // namespace ibsmd::sm
