#pragma once

#include <optional>
#include <string_view>

#include "vendor/clock.hpp"
#include "vendor/wire/counters.hpp"

namespace ibsmd::sm {

// In the order of PortCounters' select bits.
enum class PortError : std::uint8_t {
  kSymbol,
  kLinkRecovery,
  kLinkDowned,
  kReceive,
  kRemotePhysical,
  kRelay,
  kTransmitDiscard,
  kTransmitConstraint,
  kReceiveConstraint,
  kLinkIntegrity,
  kBufferOverrun,
  kVl15Dropped,
};
inline constexpr std::array<std::string_view, 12> kPortErrorNames{
    "symbol",           "link_recovery",       "link_downed",
    "receive",          "remote_physical",     "relay",
    "transmit_discard", "transmit_constraint", "receive_constraint",
    "link_integrity",   "buffer_overrun",      "vl15_dropped"};

struct ErrorCounts {
  std::uint64_t operator[](PortError error) const { return counts.at(static_cast<std::size_t>(error)); }
  ErrorCounts& operator+=(const ErrorCounts& more);

  std::array<std::uint64_t, kPortErrorNames.size()> counts{};
};

// What a port has counted between two readings.
struct ErrorGrowth {
  ErrorCounts errors;
  Duration span{};
  bool has_retrained = false;  // the link went down, or came up, within the span
};

struct Traffic {
  std::uint64_t transmitted_bytes = 0;
  std::uint64_t received_bytes = 0;
  std::uint64_t transmitted_packets = 0;
  std::uint64_t received_packets = 0;
};

// Makes totals that only grow out of a port's counters, which stop when full and which anyone may reset.
// The totals start at the first reading: what a port counted before may be years old. But a counter that is
// nearly full by then is about to be reset, so its total starts with all that it holds.
class PortTally {
 public:
  ErrorGrowth record(const wire::PortCounters& reading, TimePoint now);
  void record(const wire::ExtendedPortCounters& reading);
  // The counters do not always show it: a node that restarts clears them.
  void note_link_up() { has_come_up_ = true; }

  // The select bits of the error counters that will soon stop, unless they are reset.
  std::uint16_t nearly_full() const;
  // As last read.
  std::uint16_t reading(std::size_t counter) const { return last_errors_.at(counter); }

  const ErrorCounts& errors() const { return errors_; }
  // Nothing without 64-bit counters: the 32-bit ones fill in under a second of traffic.
  const std::optional<Traffic>& traffic() const { return traffic_; }

 private:
  std::array<std::uint16_t, kPortErrorNames.size()> last_errors_{};
  ErrorCounts errors_;
  std::optional<TimePoint> errors_read_at_;
  bool has_come_up_ = false;
  Traffic last_traffic_;
  std::optional<Traffic> traffic_;
};

}  // namespace ibsmd::sm
