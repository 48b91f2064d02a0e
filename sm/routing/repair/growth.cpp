#include "sm/routing/repair/growth.hpp"

namespace ibsmd::routing {

std::optional<Growth> find_growth(const Network& network, const Change& change) {
  std::optional<TreeShape> shape = recognise_tree(network);
  if (!shape) return std::nullopt;
  const std::vector<int>& levels = shape->levels;

  std::vector<bool> has_gained(network.switch_count());
  for (const ChannelId id : change.gained) {
    if (levels[network[id].from] <= levels[network[id].to]) has_gained[network[id].from] = true;
  }
  std::vector<SwitchIndex> leaves;
  for (const SwitchIndex at : network.switches()) {
    if (!has_gained[at] && change.old_switch[at] != kNoSwitch) continue;
    if (levels[at] > 0) return std::nullopt;
    leaves.push_back(at);
  }
  return Growth{std::move(*shape), std::move(leaves)};
}

}  // namespace ibsmd::routing
