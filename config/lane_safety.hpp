#pragma once

#include "config/draft.hpp"

namespace ibsmd::config {

// For an engine that avoids deadlock by choosing each path's SL. Refuses every QoS setting that would put
// packets on other lanes than it chose, or leave one of its lanes unserved.
void protect_routing_lanes(std::string_view engine, Draft& draft);

}  // namespace ibsmd::config
