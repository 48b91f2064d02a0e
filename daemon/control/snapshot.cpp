#include "daemon/control/snapshot.hpp"

namespace ibsmd::control {

Snapshot::Snapshot(Controller& controller)
    : view(controller.daemon().manager().view()),
      drained(controller.daemon().persistent().drained),
      held_down(controller.daemon().persistent().held_down),
      problems(find_problems(controller.daemon())),
      tallies(controller.daemon().health().poller().tallies().lend()),
      baseline(controller.daemon().cabling().baseline()),
      is_observer(controller.daemon().is_observer()),
      time(controller.daemon().reactor().clock().wall_time()),
      steady_time(controller.daemon().reactor().now()) {
  const sm::SubnetManager& manager = controller.daemon().manager();
  for (const wire::SmInfo& info : manager.managers()) {
    if (master.empty() && info[wire::SmInfo::kState] == wire::SmState::kMaster)
      master = manager.name_of_manager(info[wire::SmInfo::kGuid]);
  }
}

const sm::PortTally* Snapshot::tally(sm::PortIndex port) const {
  const sm::PortTally* const found = tallies->find(subnet().place(port));
  return found != nullptr && found->read_at() ? found : nullptr;
}

}  // namespace ibsmd::control
