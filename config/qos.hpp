#pragma once

#include <array>
#include <optional>

#include "config/port_selector.hpp"
#include "vendor/wire/rate.hpp"

namespace ibsmd::config {

struct VlWeight {
  std::uint8_t vl = 0;
  std::uint8_t weight = 0;

  friend bool operator==(const VlWeight&, const VlWeight&) = default;
};

// What a kind of port leaves unset comes from Qos::all_ports, and then from OpenSM's defaults.
struct VlTables {
  std::optional<std::uint8_t> high_limit;
  std::optional<std::vector<VlWeight>> high_arbitration;
  std::optional<std::vector<VlWeight>> low_arbitration;
  std::optional<std::array<std::uint8_t, 16>> sl_to_vl;

  friend bool operator==(const VlTables&, const VlTables&) = default;
};

struct NumberRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  friend bool operator==(const NumberRange&, const NumberRange&) = default;
};

struct QosPorts {
  PortSelector ports;
  std::vector<PKey> partitions;  // and the members of these

  friend bool operator==(const QosPorts&, const QosPorts&) = default;
};

struct QosLevel {
  Sl sl;
  std::optional<wire::Mtu> mtu_limit;
  std::optional<Rate> rate_limit;
  std::optional<std::uint8_t> packet_life;
  std::vector<NumberRange> pkeys;  // that its paths may use; empty for any

  friend bool operator==(const QosLevel&, const QosLevel&) = default;
};

// A path query matches if it meets every criterion that is given.
struct QosRule {
  std::optional<QosPorts> source;
  std::optional<QosPorts> destination;
  std::optional<QosPorts> either_end;
  std::vector<NumberRange> service_ids;
  std::vector<NumberRange> qos_classes;
  std::vector<NumberRange> pkeys;
  QosLevel level;

  friend bool operator==(const QosRule&, const QosRule&) = default;
};

struct Qos {
  bool enabled = false;  // also lets routing engines use more than one VL
  VlTables all_ports;
  VlTables adapters;
  VlTables switch_port0;
  VlTables switch_ports;
  VlTables routers;
  std::vector<QosRule> rules;  // the first that matches counts
  std::optional<QosLevel> default_level;

  friend bool operator==(const Qos&, const Qos&) = default;
};

}  // namespace ibsmd::config
