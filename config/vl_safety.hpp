#pragma once

#include "config/draft.hpp"

namespace ibsmd::config {

// For an engine that avoids deadlock by choosing each path's SL. Refuses every QoS setting that would put
// packets on other VLs than it chose, or leave one of its VLs unserved.
void protect_routing_vls(std::string_view engine, Draft& draft);

}  // namespace ibsmd::config
