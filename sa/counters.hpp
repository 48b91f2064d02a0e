#pragma once

#include <cstdint>

#include "vendor/histogram.hpp"

namespace ibsmd::sa {

struct Counters {
  std::uint64_t requests = 0;
  std::uint64_t answered = 0;
  std::uint64_t refused = 0;  // of those answered, with an error status
  std::uint64_t replies_unsent = 0;
  std::uint64_t dropped_not_master = 0;
  std::uint64_t dropped_malformed = 0;
  std::uint64_t dropped_unknown_sender = 0;
  std::uint64_t dropped_wrong_key = 0;
  std::uint64_t dropped_overload = 0;
  std::uint64_t dropped_duplicate = 0;  // a retry of a request that is still being worked on
  std::uint64_t reports_delivered = 0;
  std::uint64_t reports_lost = 0;
  Histogram latency;  // from the admission of a request to its reply
};

}  // namespace ibsmd::sa
