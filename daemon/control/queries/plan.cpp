#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

using daemon::Plan;

json::object describe_planned(const Plan::Port& port) {
  return {{"name", port.name}, {"port_guid", text_of(port.guid)}, {"cause", port.cause}};
}

json::array describe_keys(const sm::PKeyTable& table) {
  json::array keys;
  for (const PKey key : table) keys.emplace_back(text_of(key));
  return keys;
}

json::array describe_counts(const std::vector<Plan::Count>& counts) {
  json::array listed;
  for (const auto& [what, count, cause] : counts)
    listed.push_back(json::object{
        {"what", what}, {"count", count}, {"cause", cause.empty() ? json::value() : json::value(cause)}});
  return listed;
}

json::object describe_plan(const Plan& plan, bool is_reload) {
  json::array lids;
  for (const Plan::LidChange& change : plan.lids) {
    json::object& port = lids.emplace_back(describe_planned(change)).get_object();
    port.insert({{"before", change.before.value}, {"after", change.after.value}});
  }
  json::array pkeys;
  for (const Plan::PKeyChange& change : plan.pkeys) {
    json::object& port = pkeys.emplace_back(describe_planned(change)).get_object();
    port["before"] = describe_keys(change.before);
    port["after"] = describe_keys(change.after);
  }
  json::array restarts;
  for (const Plan::Port& port : plan.restarts) restarts.push_back(describe_planned(port));
  json::object result{{"of", is_reload ? "reload" : "takeover"},
                      {"adaptive_switches", plan.adaptive_switches}};
  result["lids"] = std::move(lids);
  result["pkeys"] = std::move(pkeys);
  result["restarts"] = std::move(restarts);
  result["port_settings"] = describe_counts(plan.port_settings);
  result["table_blocks"] = describe_counts(plan.table_blocks);
  result["problems"] = json::array(plan.problems.begin(), plan.problems.end());
  return result;
}

}  // namespace

Running command::Plan::run(Controller& controller) const {
  const std::shared_ptr<void> claim = controller.claim(Controller::Turn::kPlanning);
  if (!claim) co_return failure("another plan is being made; try again when it has ended");
  const bool is_reload = controller.daemon().manager().state() == wire::SmState::kMaster;
  vendor::Task<daemon::Daemon::Preview> previewing = controller.daemon().preview(file);
  const daemon::Daemon::Preview preview = co_await previewing;
  if (!preview.mistakes.empty()) co_return failure(config::Error(preview.mistakes).what());
  if (!preview.rehearsed) co_return failure("this port has no link, so there is no fabric to plan for");
  const auto describe_it = [&](const std::stop_token&) {
    return success(describe_plan(plan_of(*preview.rehearsed), is_reload));
  };
  vendor::Task<Reply> describing = controller.beside_reactor(describe_it);
  co_return co_await describing;
}

}  // namespace ibsmd::control
