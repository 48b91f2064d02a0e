// sweep, reroute, reload and log-level. Each waits for its outcome.

#include <fmt/format.h>

#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using vendor::Task;
using wire::SmState;
using Demand = sm::SubnetManager::Demand;

constexpr auto kLongestSweep = 120s;
constexpr auto kLongestWaitForMaster = 5s;
constexpr std::array<std::string_view, 4> kLogLevels{"error", "warning", "info", "debug"};

Task<Reply> report_sweep(Controller& controller, Demand demand) {
  if (const std::optional<Reply> refusal = co_await demand_sweep(controller, demand)) co_return *refusal;
  co_return success({{"sweep", describe_last_sweep(controller)}});
}

}  // namespace

Task<std::optional<Reply>> demand_sweep(Controller& controller, Demand demand) {
  daemon::Daemon& daemon = controller.daemon();
  const std::uint64_t before = controller.journal().settled_sweeps();
  const auto is_deposed = [&] { return daemon.manager().state() != SmState::kMaster; };
  const auto has_ended = [&] {
    return is_deposed() || (daemon.last_sweep() && controller.journal().settled_sweeps() != before);
  };
  if (!is_deposed()) daemon.manager().demand(demand);
  Task<bool> ending = controller.journal().wait_until(has_ended, kLongestSweep);
  if (const bool is_in_time = co_await ending; !is_in_time)
    co_return failure("the sweep is still running; see `ibsmctl events --follow`");
  if (is_deposed())
    co_return failure("this SM stopped being master before the sweep had ended; see `ibsmctl status`");
  co_return std::nullopt;
}

Running command::Sweep::run(Controller& controller) const {
  controller.announce("sweep", "reading every port again");
  return report_sweep(controller, Demand::kHeavySweep);
}

Running command::Reroute::run(Controller& controller) const {
  controller.announce("reroute", "choosing every route afresh");
  return report_sweep(controller, Demand::kNewRoutes);
}

Running command::Reload::run(Controller& controller) const {
  daemon::Daemon& daemon = controller.daemon();
  const config::Config before = daemon.config();
  daemon.reload();
  const auto has_ended = [&] { return !daemon.is_reloading(); };
  Task<bool> commit = controller.journal().wait_until(has_ended, kLongestSweep);
  if (const bool is_in_time = co_await commit; !is_in_time)
    co_return failure("the reload is still waiting for the disk");
  if (!daemon.reload_mistakes().empty()) {
    co_return failure(fmt::format("{}\nthe configuration was not reloaded; the running one stays in force",
                                  config::Error(daemon.reload_mistakes()).what()));
  }
  // An edit of a standby's file counts too, once the master has fetched it.
  const TimePoint deadline = daemon.reactor().now() + kLongestWaitForMaster;
  while (daemon.continuity().is_ahead_of_master() && daemon.reactor().now() < deadline)
    co_await vendor::Delay(daemon.reactor(), 20ms);
  json::object result;
  result["changed"] = daemon.config() != before;
  result["sweep"] = nullptr;
  if (daemon.manager().state() == SmState::kMaster) {
    const std::optional<Reply> refusal = co_await demand_sweep(controller, Demand::kProgramming);
    if (!refusal) result["sweep"] = describe_last_sweep(controller);
  }
  co_return success(std::move(result));
}

Running command::LogLevel::run(Controller& controller) const {
  const auto current = [&] {
    return kLogLevels.at(static_cast<std::size_t>(controller.daemon().config().log.level));
  };
  const std::string_view before = current();
  if (level) {
    const auto* const found = std::ranges::find(kLogLevels, *level);
    if (found == kLogLevels.end())
      co_return failure(
          fmt::format("the level cannot be '{}'; choose from {}", *level, fmt::join(kLogLevels, ", ")));
    controller.announce("log_level", fmt::format("log level changed from {} to {}", before, *found));
    controller.daemon().set_log_level(static_cast<config::LogLevel>(found - kLogLevels.begin()));
  }
  co_return success({{"level", current()}, {"previous", before}});
}

}  // namespace ibsmd::control
