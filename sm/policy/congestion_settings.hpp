#pragma once

// What the settings of congestion control come to on the wire.

#include "config/congestion.hpp"

namespace ibsmd::sm {

wire::SwitchCongestionSetting switch_congestion_setting(const config::Congestion& congestion);
wire::CaCongestionSetting adapter_congestion_setting(const config::Congestion& congestion);
// An empty table is one block with a limit of 0.
std::vector<wire::CongestionTableBlock> congestion_table(const config::Congestion& congestion);

}  // namespace ibsmd::sm
