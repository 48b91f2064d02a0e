// What the files that run the commands share.
#pragma once

#include "daemon/commands/commands.hpp"
#include "daemon/control/message.hpp"
#include "daemon/control/snapshot.hpp"

namespace ibsmd::control {

// Runs query(snapshot, request, stop) in a job. It returns the result, or throws Refusal.
vendor::Task<Reply> answer_from_snapshot(Controller& controller, auto request, auto query, Effort effort) {
  return controller.beside_reactor(
      [now = Snapshot(controller), request = std::move(request), query](const std::stop_token& stop) {
        return success(query(now, request, stop));
      },
      effort);
}

// Waits for the sweep that meets the demand. Nothing if it has ended; otherwise the reply that says why not.
vendor::Task<std::optional<Reply>> demand_sweep(Controller& controller, sm::SubnetManager::Demand demand);
json::object describe_last_sweep(Controller& controller);
json::object describe_version(const daemon::Settings& settings);
json::object describe(const Problem& problem);
json::object describe(const daemon::Event& event);
json::object describe_size(const sm::Subnet& subnet);

}  // namespace ibsmd::control
