#include "sm/health/port_tally.hpp"

#include <utility>

namespace ibsmd::sm {
namespace {

using wire::ExtendedPortCounters;
using wire::PortCounters;

constexpr std::array<wire::BitRange, kPortErrorNames.size()> kErrorFields{
    PortCounters::kSymbolErrors,
    PortCounters::kLinkRecoveries,
    PortCounters::kLinkDowned,
    PortCounters::kReceiveErrors,
    PortCounters::kRemotePhysicalErrors,
    PortCounters::kRelayErrors,
    PortCounters::kTransmitDiscards,
    PortCounters::kTransmitConstraintErrors,
    PortCounters::kReceiveConstraintErrors,
    PortCounters::kLinkIntegrityErrors,
    PortCounters::kBufferOverruns,
    PortCounters::kVl15Dropped};

// Counters never wrap, so one that has fallen was reset, and has counted all that it holds since.
std::uint64_t growth_of(std::uint64_t before, std::uint64_t now) {
  return now >= before ? now - before : now;
}

bool is_nearly_full(std::size_t counter, std::uint16_t value) {
  return value >= (1U << kErrorFields.at(counter).width) / 4 * 3;
}

// A reading that follows a reset comes too soon to tell a rate.
void update_rate(std::optional<float>& rate, std::uint64_t amount, Duration span) {
  if (span >= std::chrono::milliseconds(200))
    rate = static_cast<float>(amount) / std::chrono::duration<float>(span).count();
}

}  // namespace

ErrorCounts& ErrorCounts::operator+=(const ErrorCounts& more) {
  for (std::size_t at = 0; at < counts.size(); ++at) counts[at] += more.counts[at];
  return *this;
}

std::uint64_t ErrorCounts::physical() const {
  using enum PortError;
  return (*this)[kSymbol] + (*this)[kLinkRecovery] + (*this)[kReceive] + (*this)[kLinkIntegrity] +
         (*this)[kBufferOverrun];
}

const ErrorCounts& PortTally::errors() const {
  static constexpr ErrorCounts kNone;
  return errors_ ? errors_->counts : kNone;
}

ErrorGrowth PortTally::record(const PortCounters& reading, TimePoint now) {
  ErrorGrowth growth{.span = now - errors_read_at_.value_or(now)};
  Errors total{errors(), erred_at()};
  for (std::size_t at = 0; at < kErrorFields.size(); ++at) {
    const auto value = static_cast<std::uint16_t>(wire::load_bits(reading.bytes.data(), kErrorFields[at]));
    if (errors_read_at_) growth.errors.counts[at] = growth_of(last_errors_[at], value);
    if (!errors_read_at_ && is_nearly_full(at, value)) total.counts.counts[at] = value;
    last_errors_[at] = value;
  }
  growth.has_retrained = std::exchange(has_come_up_, false) || growth.errors[PortError::kLinkDowned] != 0;
  total.counts += growth.errors;
  if (growth.errors.physical() != 0 && !growth.has_retrained) total.erred_at = now;
  if (total.counts.counts != errors().counts) errors_ = std::make_shared<const Errors>(total);
  errors_read_at_ = now;
  return growth;
}

std::uint64_t PortTally::record(const ExtendedPortCounters& reading, TimePoint now) {
  constexpr std::uint64_t kBytesPerWord = 4;
  const Traffic current{reading[ExtendedPortCounters::kTransmitWords] * kBytesPerWord,
                        reading[ExtendedPortCounters::kReceiveWords] * kBytesPerWord,
                        reading[ExtendedPortCounters::kTransmitPackets],
                        reading[ExtendedPortCounters::kReceivePackets]};
  const Traffic before = std::exchange(last_traffic_, current);
  const std::optional<TimePoint> then = std::exchange(traffic_read_at_, now);
  if (!then) return 0;
  for (const auto count : {&Traffic::transmitted_bytes, &Traffic::received_bytes,
                           &Traffic::transmitted_packets, &Traffic::received_packets}) {
    traffic_.*count += growth_of(before.*count, current.*count);
  }
  const std::uint64_t sent = growth_of(before.transmitted_bytes, current.transmitted_bytes);
  update_rate(per_second_.transmitted_bytes, sent, now - *then);
  update_rate(per_second_.received_bytes, growth_of(before.received_bytes, current.received_bytes),
              now - *then);
  return sent;
}

std::uint64_t PortTally::record_wait(std::uint64_t ticks, bool is_full, TimePoint now) {
  const std::uint64_t grown = growth_of(std::exchange(last_wait_, ticks), ticks);
  const std::optional<TimePoint> then = std::exchange(wait_read_at_, now);
  if (!then) return 0;
  wait_ += grown;
  update_rate(per_second_.wait_ticks, grown, now - *then);
  // A counter that has stopped says nothing.
  if (is_full && grown == 0) per_second_.wait_ticks.reset();
  return grown;
}

std::uint16_t PortTally::nearly_full() const {
  unsigned select = 0;
  for (std::size_t at = 0; at < kErrorFields.size(); ++at) {
    if (is_nearly_full(at, last_errors_[at])) select |= 1U << at;
  }
  return static_cast<std::uint16_t>(select);
}

}  // namespace ibsmd::sm
