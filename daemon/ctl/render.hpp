#pragma once

// Each command's result, as text for people.

#include "daemon/ctl/table.hpp"

namespace ibsmd::ctl {

std::string render_status(const json::value& status);
std::string render_problems(const json::value& result);
std::string render_events(const json::value& result);
std::string render_nodes(const json::value& result);
std::string render_links(const json::value& result);
std::string render_partitions(const json::value& result);
std::string render_groups(const json::value& result);
std::string render_route(const json::value& result);
std::string render_topology(const json::value& result);
std::string render_map(const json::value& result);
std::string render_what_if(const json::value& result);
std::string render_drain(const json::value& result);
std::string render_undrain(const json::value& result);
std::string render_sweep(const json::value& result);
std::string render_reload(const json::value& result);
std::string render_settings(const json::value& result);
std::string render_plan(const json::value& result);
std::string render_trace(const json::value& result);
std::string render_priority(const json::value& result);
std::string render_handover(const json::value& result);
std::string render_log_level(const json::value& result);

}  // namespace ibsmd::ctl
