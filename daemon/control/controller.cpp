#include "daemon/control/controller.hpp"

#include "daemon/control/commands.hpp"
#include "sm/election/rules.hpp"
#include "vendor/job.hpp"

namespace ibsmd::control {
namespace {

using vendor::Task;

constexpr std::size_t kMostJobs = 2;
constexpr std::chrono::minutes kLongestWaitForJob{1};

template <auto Query, Effort kEffort>
Task<Reply> in_job(Controller& controller, Request request) {
  return controller.beside_reactor(
      [now = Snapshot(controller), request = std::move(request)](const std::stop_token& stop) {
        return success(Query(now, request, stop));
      },
      kEffort);
}

enum class Needs : std::uint8_t { kNothing, kRole, kMaster, kView, kRoutes };

struct Command {
  std::string_view name;
  Needs needs;
  Task<Reply> (*run)(Controller&, Request);
};

constexpr std::array kCommands{
    Command{"status", Needs::kNothing, show_status},
    Command{"problems", Needs::kNothing, show_problems},
    Command{"events", Needs::kNothing, show_events},
    Command{"reload", Needs::kNothing, reload},
    Command{"priority", Needs::kRole, set_priority},
    Command{"log-level", Needs::kNothing, set_log_level},
    Command{"settings", Needs::kNothing, show_settings},
    Command{"plan", Needs::kNothing, show_plan},
    Command{"trace", Needs::kNothing, trace_mads},
    Command{"sweep", Needs::kMaster, sweep},
    Command{"reroute", Needs::kMaster, reroute},
    Command{"handover", Needs::kMaster, hand_over},
    Command{"nodes", Needs::kView, in_job<list_nodes, Effort::kLight>},
    Command{"links", Needs::kView, in_job<list_links, Effort::kHeavy>},
    Command{"partitions", Needs::kView, list_partitions},
    Command{"groups", Needs::kRoutes, list_groups},
    Command{"route", Needs::kView, show_route},
    Command{"topology", Needs::kView, in_job<dump_topology, Effort::kLight>},
    Command{"map", Needs::kView, in_job<describe_map, Effort::kHeavy>},
    Command{"what-if", Needs::kRoutes, in_job<what_if, Effort::kHeavy>},
    Command{"drain", Needs::kRoutes, drain},
    Command{"undrain", Needs::kRoutes, undrain},
};

void check_role(const Command& command, const daemon::Daemon& daemon) {
  const sm::SubnetManager& manager = daemon.manager();
  if (daemon.is_observer() && command.needs != Needs::kNothing) {
    if (command.needs != Needs::kView)
      throw Refusal("{} needs a subnet manager, and this ibsmd only observes", command.name);
    if (!manager.view())
      throw Refusal("{} needs the fabric, which has not been read yet; see `ibsmctl problems`", command.name);
    return;
  }
  if (command.needs >= Needs::kMaster && manager.state() != wire::SmState::kMaster) {
    std::string remedy = "no master is known yet";
    for (const wire::SmInfo& peer : manager.managers()) {
      if (peer[wire::SmInfo::kState] == wire::SmState::kMaster)
        remedy = "run it on " + manager.name_of_manager(peer[wire::SmInfo::kGuid]);
    }
    throw Refusal("{} needs the master, and this SM is {}; {}", command.name, sm::name_of(manager.state()),
                  remedy);
  }
  if (command.needs >= Needs::kView && !manager.view())
    throw Refusal("{} needs routes, and none are programmed yet; see `ibsmctl problems`", command.name);
}

}  // namespace

Task<Reply> Controller::answer(std::string request) {
  try {
    const Request parsed(request);
    const std::string name = parsed["command"];
    const auto* const command = std::ranges::find(kCommands, name, &Command::name);
    if (command == kCommands.end()) throw Refusal("ibsmd {} has no command '{}'", IBSMD_VERSION, name);
    if (daemon_.is_stopping()) throw Refusal("ibsmd is stopping");
    check_role(*command, daemon_);
    Task<Reply> running = command->run(*this, parsed);
    co_return co_await running;
  } catch (const Refusal& refusal) {
    co_return failure(refusal.what());
  }
}

std::shared_ptr<void> Controller::claim_planning() {
  if (!planning_.expired()) return nullptr;
  const auto claim = std::make_shared<bool>();
  planning_ = claim;
  return claim;
}

void Controller::announce(std::string_view kind, std::string text) {
  log_.info("ibsmctl: {}", text);
  journal_.record(kind, std::move(text));
}

Task<Reply> Controller::beside_reactor(std::function<Reply(const std::stop_token&)> work, Effort effort) {
  std::size_t& jobs = jobs_[effort];
  const auto has_room = [&jobs] { return jobs < kMostJobs; };
  Task<bool> admission = journal_.wait_until(has_room, kLongestWaitForJob);
  if (const bool is_admitted = co_await admission; !is_admitted)
    co_return failure("ibsmd is busy with other requests; try again");
  Reply reply;
  const auto guarded = [&](const std::stop_token& stop) {
    // No question about the subnet is worth its manager.
    try {
      reply = work(stop);
    } catch (const std::exception& error) {
      reply = failure(error.what());
    }
  };
  ++jobs;
  vendor::Job job(daemon_.reactor(), guarded);
  co_await job.finished();
  --jobs;
  journal_.wake();
  co_return reply;
}

}  // namespace ibsmd::control
