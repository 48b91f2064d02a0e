#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "vendor/wire/port_info.hpp"

namespace ibsmd::config {

using Milliseconds = std::chrono::milliseconds;

// With nothing set, the first InfiniBand port.
struct PortChoice {
  std::optional<Guid> guid;
  std::string device;
  std::optional<PortNumber> number;

  friend bool operator==(const PortChoice&, const PortChoice&) = default;
};

struct Election {
  std::uint8_t priority = 0;
  Milliseconds poll_interval{100};  // how often a standby asks after the master
  Milliseconds patience{3000};      // how long a silent master is waited for

  friend bool operator==(const Election&, const Election&) = default;
};

struct Smps {
  std::uint32_t window = 64;        // on the wire at once
  std::uint32_t device_window = 4;  // of those, to one device
  Milliseconds timeout{200};
  std::uint32_t retries = 3;

  friend bool operator==(const Smps&, const Smps&) = default;
};

// Times in these are the wire's exponents: 4.096 µs × 2^n.
struct Subnet {
  std::uint64_t prefix = kLinkLocalPrefix;
  std::uint8_t lmc = 0;
  Sl sm_sl;
  std::uint8_t subnet_timeout = 18;
  Milliseconds sweep_interval{10'000};  // zero turns light sweeps off

  friend bool operator==(const Subnet&, const Subnet&) = default;
};

struct Links {
  wire::Lanes max_lanes = wire::Lanes::k15;
  std::uint8_t switch_life_time = 18;
  std::uint8_t trunk_head_of_queue_life = 18;
  std::uint8_t edge_head_of_queue_life = 16;
  std::uint8_t trunk_stall_count = 7;
  std::uint8_t edge_stall_count = 7;
  std::uint8_t phy_error_threshold = 8;
  std::uint8_t overrun_threshold = 8;

  friend bool operator==(const Links&, const Links&) = default;
};

struct Keys {
  Key sm_key{1};
  Key sa_key{1};

  friend bool operator==(const Keys&, const Keys&) = default;
};

enum class LogLevel : std::uint8_t { kError, kWarning, kInfo, kDebug };

struct Log {
  LogLevel level = LogLevel::kInfo;

  friend bool operator==(const Log&, const Log&) = default;
};

struct Config {
  PortChoice port;
  Election election;
  Smps smps;
  Subnet subnet;
  Links links;
  Keys keys;
  Log log;

  friend bool operator==(const Config&, const Config&) = default;
};

}  // namespace ibsmd::config
