#include "sm/wiring/baseline.hpp"

namespace ibsmd::sm {
namespace {

Wiring joined(const Wiring& older, const Wiring& newer, bool do_old_trunks_stay) {
  WiringBuilder builder;
  builder.add_names(newer);
  builder.add_trunks(do_old_trunks_stay ? older : newer);
  builder.add_trunks(do_old_trunks_stay ? newer : older);
  builder.add_host_cables(newer);
  builder.add_host_cables(older);
  return std::move(builder).finish();
}

}  // namespace

void Baseline::learn(const Subnet& subnet, WallTime now) {
  wiring = joined(wiring, Wiring::of(subnet), true);
  std::map<Place, WallTime> still_gone;
  for (const Wiring::Cable& cable : wiring.cables) {
    if (wiring.is_laid(cable, subnet)) continue;
    const WallTime since = gone_since(wiring.place(cable.ends[0])).value_or(now);
    for (const Wiring::End end : cable.ends) still_gone[wiring.place(end)] = since;
  }
  gone = std::move(still_gone);
}

void Baseline::take_in(Baseline masters) {
  if (masters.accepted_at < accepted_at || masters.wiring.cables.empty()) return;
  if (masters.accepted_at == accepted_at) {
    for (const Wiring::Cable& cable : masters.wiring.cables) {
      for (const Wiring::End end : cable.ends) gone.erase(masters.wiring.place(end));
    }
    masters.gone.merge(gone);
    masters.wiring = joined(wiring, masters.wiring, false);
  }
  *this = std::move(masters);
}

std::optional<WallTime> Baseline::gone_since(Place end) const {
  const auto found = gone.find(end);
  return found == gone.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace ibsmd::sm
