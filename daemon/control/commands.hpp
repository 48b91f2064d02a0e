#pragma once

#include "daemon/control/message.hpp"
#include "daemon/control/snapshot.hpp"

namespace ibsmd::control {

// These run on the reactor, and so do little.
vendor::Task<Reply> show_status(Controller& controller, Request request);
vendor::Task<Reply> show_problems(Controller& controller, Request request);
vendor::Task<Reply> show_events(Controller& controller, Request request);
vendor::Task<Reply> show_settings(Controller& controller, Request request);
vendor::Task<Reply> show_plan(Controller& controller, Request request);
vendor::Task<Reply> trace_mads(Controller& controller, Request request);
vendor::Task<Reply> sweep(Controller& controller, Request request);
vendor::Task<Reply> reroute(Controller& controller, Request request);
vendor::Task<Reply> reload(Controller& controller, Request request);
vendor::Task<Reply> set_priority(Controller& controller, Request request);
vendor::Task<Reply> hand_over(Controller& controller, Request request);
vendor::Task<Reply> set_log_level(Controller& controller, Request request);
vendor::Task<Reply> show_route(Controller& controller, Request request);
vendor::Task<Reply> list_partitions(Controller& controller, Request request);
vendor::Task<Reply> list_groups(Controller& controller, Request request);
vendor::Task<Reply> drain(Controller& controller, Request request);
vendor::Task<Reply> undrain(Controller& controller, Request request);

// These run in a job, and may throw Refusal.
json::object list_nodes(const Snapshot& now, const Request& request, const std::stop_token& stop);
json::object list_links(const Snapshot& now, const Request& request, const std::stop_token& stop);
json::object describe_map(const Snapshot& now, const Request& request, const std::stop_token& stop);
json::object dump_topology(const Snapshot& now, const Request& request, const std::stop_token& stop);
json::object what_if(const Snapshot& now, const Request& request, const std::stop_token& stop);

// Waits for the sweep that meets the demand. Nothing if it has ended; otherwise the reply that says why not.
vendor::Task<std::optional<Reply>> demand_sweep(Controller& controller, sm::SubnetManager::Demand demand);
json::object describe_last_sweep(Controller& controller);
json::object describe_version(const daemon::Settings& settings);
json::object describe(const Problem& problem);

}  // namespace ibsmd::control
