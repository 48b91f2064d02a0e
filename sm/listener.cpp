#include "sm/listener.hpp"

namespace ibsmd::sm {

bool has_gone_down(const Cable& cable, const Subnet& now) {
  const auto shows_it = [&now](Place end, Place old_peer) {
    const auto port = now.find_port(end);
    if (!port || !now[*port].known) return false;
    return now[*port].state() != wire::PortState::kActive ||
           (now[*port].linked() && now.place(now[*port].peer) != old_peer);
  };
  return shows_it(cable.one, cable.other) || shows_it(cable.other, cable.one);
}

}  // namespace ibsmd::sm
