#include "daemon/control/snapshot.hpp"

namespace ibsmd::control {

std::vector<Problem> find_problems(Controller& controller) {
  const daemon::Daemon& daemon = controller.daemon();
  const wire::SmState state = daemon.manager().state();
  std::vector<Problem> problems;
  if (state != wire::SmState::kMaster && state != wire::SmState::kStandby) {
    problems.push_back({"not_managing", "this SM is neither master nor standby yet",
                        "if that lasts, check the link of its port, and read the log"});
  }
  for (const sm::LinkProblem& link : daemon.health().problems()) {
    const std::string text = fmt::format("{} - {} {}{}", link.one.name, link.other.name, link.symptom,
                                         link.is_held_down ? "; routes keep off it" : "");
    problems.push_back(
        {std::string(link.kind_name()), text, link.remedy, {link.one.place, link.other.place}});
  }
  if (daemon.last_sweep()) {
    for (const std::string& text : daemon.last_sweep()->problems) problems.push_back({"sweep", text});
  }
  if (const std::string error = daemon.continuity().storage_error(); !error.empty())
    problems.push_back(
        {"storage", error, "make the state folder writable, or a restart will forget recent changes"});
  if (state == wire::SmState::kStandby && daemon.continuity().mirror().config_differs()) {
    problems.push_back({"config_differs",
                        "the master's configuration differs from ours, so a takeover would change the fabric",
                        "compare `ibsmd --print-config` on both"});
  }
  for (const config::Mistake& mistake : controller.journal().reload_mistakes())
    problems.push_back({"reload_refused", mistake.text(), "mend it and reload, or the next start will fail"});
  return problems;
}

Snapshot::Snapshot(Controller& controller)
    : view(controller.daemon().manager().view()),
      drained(controller.daemon().memory().drained),
      held_down(controller.daemon().memory().held_down),
      problems(find_problems(controller)),
      time(controller.daemon().reactor().clock().wall_time()) {}

}  // namespace ibsmd::control
