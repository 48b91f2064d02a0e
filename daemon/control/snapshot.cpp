#include "daemon/control/snapshot.hpp"

namespace ibsmd::control {

Snapshot::Snapshot(Controller& controller)
    : view(controller.daemon().manager().view()),
      drained(controller.daemon().persistent().drained),
      held_down(controller.daemon().persistent().held_down),
      problems(find_problems(controller.daemon())),
      time(controller.daemon().reactor().clock().wall_time()) {
  const sm::SubnetManager& manager = controller.daemon().manager();
  for (const wire::SmInfo& info : manager.managers()) {
    if (master.empty() && info[wire::SmInfo::kState] == wire::SmState::kMaster)
      master = manager.name_of_manager(info[wire::SmInfo::kGuid]);
  }
}

}  // namespace ibsmd::control
