#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "config/congestion.hpp"
#include "config/partitions.hpp"
#include "config/qos.hpp"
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
  // By port GUID. With none, any SM that has the SM_Key.
  std::vector<Guid> allowed_sm_guids;

  friend bool operator==(const Election&, const Election&) = default;
};

struct Smps {
  std::uint32_t window = 64;        // on the wire at once
  std::uint32_t device_window = 4;  // of those, to one device
  Milliseconds timeout{200};
  std::uint32_t retries = 3;

  friend bool operator==(const Smps&, const Smps&) = default;
};

// As NVIDIA's virt_enabled counts them. The first two both leave the adapters alone.
enum class VirtualPorts : std::uint8_t { kOff, kDisabled, kExperimental };

// In either, zero stands for any.
struct PrefixRoute {
  std::uint64_t prefix = 0;
  Guid router;  // its port

  friend bool operator==(const PrefixRoute&, const PrefixRoute&) = default;
};

// Times in these are the wire's exponents: 4.096 µs × 2^n.
struct Subnet {
  std::uint64_t prefix = kLinkLocalPrefix;
  std::uint8_t lmc = 0;
  Sl sm_sl;
  std::uint8_t subnet_timeout = 18;
  Milliseconds sweep_interval{10'000};   // zero turns light sweeps off
  Milliseconds rebalance_after{20'000};  // zero leaves that to `ibsmctl reroute`
  bool reassign_lids = false;            // at the start, ignoring those that ports hold
  // One MLID serves all of a partition's IPv6 solicited-node groups.
  bool consolidate_ipv6_snm_req = false;
  VirtualPorts virtual_ports = VirtualPorts::kOff;
  std::vector<PrefixRoute> prefix_routes;

  friend bool operator==(const Subnet&, const Subnet&) = default;
};

// As OpenSM counts them.
enum class Fdr10 : std::uint8_t { kUnchanged, kEnabled, kDisabled };

struct Links {
  wire::Vls max_vls = wire::Vls::k15;
  wire::Mtu max_mtu = wire::Mtu::k4096;
  std::uint8_t switch_life_time = 18;
  std::uint8_t trunk_head_of_queue_life = 18;
  std::uint8_t edge_head_of_queue_life = 16;
  std::uint8_t trunk_stall_count = 7;
  std::uint8_t edge_stall_count = 7;
  std::uint8_t phy_error_threshold = 8;
  std::uint8_t overrun_threshold = 8;
  // PortInfo's codes: 0 leaves a port as it is, and these defaults enable all that it supports.
  std::uint8_t widths = 255;
  std::uint8_t speeds = 15;
  std::uint8_t extended_speeds = 31;
  std::uint8_t extended_speeds2 = 7;
  Fdr10 fdr10 = Fdr10::kUnchanged;

  friend bool operator==(const Links&, const Links&) = default;
};

struct Routing {
  std::vector<std::string> engines;   // tried in turn; none means auto
  bool allow_credit_loops = false;    // from an engine that is chosen by name
  std::vector<Guid> roots;            // the top switches, for updn and ftree
  std::filesystem::path tables_file;  // for the `file` engine
  // Port GUIDs. These hosts are routed first, list by list.
  std::vector<Guid> order;
  std::vector<Guid> compute_ports;
  std::vector<Guid> io_ports;

  bool is_for_two_qos_levels() const { return !engines.empty() && engines.front() == "torus-2qos"; }

  friend bool operator==(const Routing&, const Routing&) = default;
};

// Every host knows these: the default, no key at all, and the default as older SMs swap its bytes.
constexpr bool is_well_known(Key key) { return key.value <= 1 || key.value == std::uint64_t{1} << 56; }

struct Keys {
  Key sm_key{1};
  Key sa_key{1};
  Key m_key;  // zero protects nothing
  std::uint8_t m_key_protection = 0;
  std::chrono::seconds m_key_lease{0};  // zero is endless
  bool m_key_per_port = false;          // each port's is made from `m_key`, which no port is given
  Key cc_key;

  // An SM must be able to ask a port for its GUID before it can know that port's key.
  std::uint8_t protection_in_force() const { return m_key_per_port ? 1 : m_key_protection; }

  friend bool operator==(const Keys&, const Keys&) = default;
};

struct Health {
  Milliseconds poll_interval{60'000};  // zero reads no counters
  std::uint32_t ports_per_second = 250;
  bool reset_full_counters = true;
  std::uint32_t flap_limit = 5;
  std::uint32_t error_limit = 100;
  Milliseconds hold_down{300'000};  // zero leaves the routes alone

  friend bool operator==(const Health&, const Health&) = default;
};

struct Cabling {
  std::filesystem::path plan;  // with none, the baseline says what is expected

  friend bool operator==(const Cabling&, const Cabling&) = default;
};

struct Metrics {
  std::uint16_t port = 0;  // zero serves none
  std::string address = "127.0.0.1";
  bool per_port = false;

  friend bool operator==(const Metrics&, const Metrics&) = default;
};

struct Api {
  std::uint16_t port = 0;  // zero serves none
  std::string address = "127.0.0.1";
  std::filesystem::path certificate;
  std::filesystem::path private_key;
  std::filesystem::path users_file;
  std::filesystem::path tokens_file;
  std::filesystem::path client_ca;
  bool reveals_keys = false;

  friend bool operator==(const Api&, const Api&) = default;
};

struct Process {
  bool background = false;
  std::filesystem::path pid_file;

  friend bool operator==(const Process&, const Process&) = default;
};

enum class LogLevel : std::uint8_t { kError, kWarning, kInfo, kDebug };

struct Log {
  LogLevel level = LogLevel::kInfo;
  std::filesystem::path file;  // empty for standard error
  std::uint32_t max_megabytes = 100;

  friend bool operator==(const Log&, const Log&) = default;
};

// Where the values came from. It plays no part in comparing them.
struct Provenance {
  // The keys of the settings that somebody wrote, even with their default value.
  std::set<std::string, std::less<>> written;
  bool has_no_file = false;  // or an empty one, so the file may have been lost

  friend bool operator==(const Provenance&, const Provenance&) { return true; }
};

struct Config {
  PortChoice port;
  Election election;
  Smps smps;
  Subnet subnet;
  Links links;
  Routing routing;
  Partitions partitions;
  Qos qos;
  Keys keys;
  std::map<Guid, std::string> node_names;  // by node GUID; they stand in for descriptions in messages
  Health health;
  Cabling cabling;
  Metrics metrics;
  Api api;
  Log log;
  Congestion congestion;
  Process process;
  Provenance provenance;

  friend bool operator==(const Config&, const Config&) = default;
};

}  // namespace ibsmd::config
