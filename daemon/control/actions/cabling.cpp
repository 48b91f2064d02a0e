// cabling check and cabling accept.

#include "daemon/control/running.hpp"
#include "sm/health/link_training.hpp"

namespace ibsmd::control {
namespace {

using daemon::CablingReport;
using daemon::NamedPlan;

constexpr std::chrono::minutes kLongestLook{1};

json::array describe_all(const std::vector<Problem>& problems) {
  json::array listed;
  for (const Problem& problem : problems) listed.push_back(describe(problem));
  return listed;
}

// A plan need not state speeds, and a link that has trained badly is wrong by any plan.
void add_slow_links(const sm::Subnet& subnet, CablingReport& report) {
  std::set<sm::Place> told;
  for (const Problem& difference : report.differences) {
    if (difference.kind == "slow") told.insert(difference.ends.begin(), difference.ends.end());
  }
  for (sm::PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    const auto kind = port < subnet[port].peer ? sm::find_shortfall(subnet, port) : std::nullopt;
    if (kind && !told.contains(subnet.place(port)))
      report.differences.push_back(daemon::problem_of(sm::describe_shortfall(subnet, port, *kind)));
  }
  for (const sm::LinkProblem& link : report.odd_links) report.differences.push_back(daemon::problem_of(link));
}

json::object check_cabling(const Snapshot& now, const NamedPlan* plan) {
  CablingReport report = CablingReport::of(now.subnet(), now.baseline.decode(), plan);
  add_slow_links(now.subnet(), report);
  // Whoever checks a plan wants all of it to be there.
  if (plan != nullptr)
    std::ranges::move(std::exchange(report.absent_hosts, {}), std::back_inserter(report.differences));
  json::object result{{"plan", plan != nullptr ? json::value(plan->name) : json::value()},
                      {"cables", report.cables},
                      {"problem_count", report.differences.size()}};
  result["differences"] = describe_all(report.differences);
  result["absent_hosts"] = describe_all(report.absent_hosts);
  return result;
}

vendor::Task<bool> wait_for_baseline(Controller& controller) {
  return controller.journal().wait_until(
      [&keeper = controller.daemon().cabling()] { return keeper.is_idle(); }, kLongestLook);
}

}  // namespace

Running command::CablingCheck::run(Controller& controller) const {
  const daemon::BaselineKeeper& keeper = controller.daemon().cabling();
  co_await wait_for_baseline(controller);
  if (!plan && !keeper.plan_error().empty()) co_return failure(keeper.plan_error());
  if (!controller.daemon().manager().view()) co_return failure("this SM has stopped being master");
  const Snapshot now(controller);
  const std::shared_ptr<const NamedPlan> configured = keeper.plan();
  const auto check = [&](const std::stop_token&) {
    if (!plan) return success(check_cabling(now, configured.get()));
    const NamedPlan given{plan->name, cabling::parse_plan(plan->bytes, plan->name)};
    return success(check_cabling(now, &given));
  };
  vendor::Task<Reply> checking = controller.beside_reactor(check, Effort::kHeavy);
  co_return co_await checking;
}

Running command::CablingAccept::run(Controller& controller) const {
  daemon::Daemon& daemon = controller.daemon();
  co_await wait_for_baseline(controller);
  if (!daemon.cabling().report()) co_return failure("the first sweep has not ended; try again when it has");
  const Snapshot before(controller);
  daemon.cabling().accept();
  co_await wait_for_baseline(controller);
  if (!daemon.cabling().report())
    co_return failure("this SM has stopped being master; run it on the new one");
  controller.announce("cabling_accept", "the cabling is accepted as it is");
  co_await daemon.store();
  const auto list = [&](const std::stop_token&) {
    CablingReport report = CablingReport::of(before.subnet(), before.baseline.decode(), nullptr);
    for (const sm::LinkProblem& link : report.odd_links)
      report.differences.push_back(daemon::problem_of(link));
    json::object result{{"forgotten_hosts", report.absent_hosts.size()}};
    result["accepted"] = describe_all(report.differences);
    return success(std::move(result));
  };
  vendor::Task<Reply> listing = controller.beside_reactor(list);
  co_return co_await listing;
}

}  // namespace ibsmd::control
