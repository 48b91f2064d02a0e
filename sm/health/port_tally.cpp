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

}  // namespace

ErrorCounts& ErrorCounts::operator+=(const ErrorCounts& more) {
  for (std::size_t at = 0; at < counts.size(); ++at) counts[at] += more.counts[at];
  return *this;
}

ErrorGrowth PortTally::record(const PortCounters& reading, TimePoint now) {
  ErrorGrowth growth{.span = now - errors_read_at_.value_or(now)};
  for (std::size_t at = 0; at < kErrorFields.size(); ++at) {
    const auto value = static_cast<std::uint16_t>(wire::load_bits(reading.bytes.data(), kErrorFields[at]));
    if (errors_read_at_) growth.errors.counts[at] = growth_of(last_errors_[at], value);
    if (!errors_read_at_ && is_nearly_full(at, value)) errors_.counts[at] = value;
    last_errors_[at] = value;
  }
  growth.has_retrained = std::exchange(has_come_up_, false) || growth.errors[PortError::kLinkDowned] != 0;
  errors_ += growth.errors;
  errors_read_at_ = now;
  return growth;
}

void PortTally::record(const ExtendedPortCounters& reading) {
  constexpr std::uint64_t kBytesPerWord = 4;
  const Traffic current{reading[ExtendedPortCounters::kTransmitWords] * kBytesPerWord,
                        reading[ExtendedPortCounters::kReceiveWords] * kBytesPerWord,
                        reading[ExtendedPortCounters::kTransmitPackets],
                        reading[ExtendedPortCounters::kReceivePackets]};
  const Traffic before = std::exchange(last_traffic_, current);
  if (!traffic_) {
    traffic_.emplace();
    return;
  }
  for (const auto count : {&Traffic::transmitted_bytes, &Traffic::received_bytes,
                           &Traffic::transmitted_packets, &Traffic::received_packets}) {
    *traffic_.*count += growth_of(before.*count, current.*count);
  }
}

std::uint16_t PortTally::nearly_full() const {
  unsigned select = 0;
  for (std::size_t at = 0; at < kErrorFields.size(); ++at) {
    if (is_nearly_full(at, last_errors_[at])) select |= 1U << at;
  }
  return static_cast<std::uint16_t>(select);
}

}  // namespace ibsmd::sm
