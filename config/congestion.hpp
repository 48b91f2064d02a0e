#pragma once

#include <vector>

#include "vendor/wire/congestion.hpp"

namespace ibsmd::config {

using ValuesBySl = std::array<std::uint16_t, wire::CaCongestionSetting::kSls>;

// The values are the wire's own.
struct Congestion {
  bool enabled = false;
  std::uint32_t window = 64;

  std::uint8_t switch_parts = 0;  // which of the next seven are set
  wire::PortMask victim_ports;
  wire::PortMask credit_ports;
  std::uint8_t threshold = 0;
  std::uint8_t packet_size = 0;
  std::uint8_t starvation_threshold = 0;
  wire::CongestionDelay starvation_return_delay{};
  std::uint16_t marking_rate = 0;

  bool throttles_by_sl = false;
  std::uint16_t adapter_sls = 0;  // for which the next four are set
  ValuesBySl ccti_timer{};
  ValuesBySl ccti_increase{};
  ValuesBySl trigger_threshold{};
  ValuesBySl ccti_min{};
  std::vector<wire::CongestionDelay> table;

  bool is_for_switches() const { return switch_parts != 0; }
  bool is_for_adapters() const { return adapter_sls != 0 || throttles_by_sl || !table.empty(); }

  friend bool operator==(const Congestion&, const Congestion&) = default;
};

}  // namespace ibsmd::config
