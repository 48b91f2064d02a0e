// The part of UFM's REST API that its open clients use.
#pragma once

#include "daemon/api/routes.hpp"
#include "daemon/api/target.hpp"

namespace ibsmd::api {

// Nothing if there is no such request. Throws control::Refusal.
std::optional<Call> route_for_ufm_client(const Request& request, const Target& target);

// For a Call without arguments.
control::Reply describe_manager(const config::Config& config);

}  // namespace ibsmd::api
