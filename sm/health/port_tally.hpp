#pragma once

#include <memory>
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

  // Those that tell of a bad cable.
  std::uint64_t physical() const;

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

// Between the last two readings. Each is nothing until there have been two.
struct Rates {
  std::optional<float> transmitted_bytes;
  std::optional<float> received_bytes;
  std::optional<float> wait_ticks;
};

// A tick's length is each device's own, so this is a rule of thumb: at a few nanoseconds, some 0.1 to 1 % of
// the time.
inline constexpr float kCongestedTicksPerSecond = 1e6;

// Makes totals that only grow out of a port's counters, which stop when full and which anyone may reset.
// The totals start at the first reading: what a port counted before may be years old. But a counter that is
// nearly full by then is about to be reset, so its total starts with all that it holds.
class PortTally {
 public:
  ErrorGrowth record(const wire::PortCounters& reading, TimePoint now);
  // Each returns what has been counted since the last reading.
  std::uint64_t record(const wire::ExtendedPortCounters& reading, TimePoint now);
  std::uint64_t record_wait(std::uint64_t ticks, bool is_full, TimePoint now);
  // The counters do not always show it: a node that restarts clears them.
  void note_link_up() { has_come_up_ = true; }

  // The select bits of the error counters that will soon stop, unless they are reset.
  std::uint16_t nearly_full() const;
  // As last read.
  std::uint16_t reading(std::size_t counter) const { return last_errors_.at(counter); }
  std::uint64_t wait_reading() const { return last_wait_; }
  std::optional<TimePoint> read_at() const { return errors_read_at_; }

  const ErrorCounts& errors() const;
  // When the cable last damaged data, apart from the burst of a retraining.
  std::optional<TimePoint> erred_at() const { return errors_ ? errors_->erred_at : std::nullopt; }
  // Nothing without 64-bit counters: the 32-bit ones fill in under a second of traffic.
  std::optional<Traffic> traffic() const { return traffic_read_at_ ? std::optional(traffic_) : std::nullopt; }
  std::optional<std::uint64_t> wait_ticks() const {
    return wait_read_at_ ? std::optional(wait_) : std::nullopt;
  }
  const Rates& per_second() const { return per_second_; }
  bool is_congested() const { return per_second_.wait_ticks >= kCongestedTicksPerSecond; }

 private:
  struct Errors {
    ErrorCounts counts;
    std::optional<TimePoint> erred_at;
  };

  std::array<std::uint16_t, kPortErrorNames.size()> last_errors_{};
  std::shared_ptr<const Errors> errors_;  // most ports have none
  std::optional<TimePoint> errors_read_at_;
  std::optional<TimePoint> traffic_read_at_;
  std::optional<TimePoint> wait_read_at_;
  Traffic last_traffic_;
  Traffic traffic_;
  std::uint64_t last_wait_ = 0;
  std::uint64_t wait_ = 0;
  Rates per_second_;
  bool has_come_up_ = false;
};

}  // namespace ibsmd::sm
