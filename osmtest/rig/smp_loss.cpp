#include "osmtest/rig/smp_loss.hpp"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <limits>

#include <err.h>

namespace ibsmd::rig {
namespace {

// Zero if the variable is not set.
template <class Number>
Number setting(const char* name, Number most) {
  const char* const text = std::getenv(name);
  if (text == nullptr) return 0;
  const char* const end = text + std::strlen(text);
  Number value = 0;
  const auto [rest, error] = std::from_chars(text, end, value);
  const bool is_in_range = value >= Number() && value <= most;
  if (error != std::errc() || rest != end || !is_in_range) {
    errx(EXIT_FAILURE, "the rig needs %s to be a number from 0 to %.0f", name, static_cast<double>(most));
  }
  return value;
}

}  // namespace

SmpLoss::SmpLoss()
    : is_lost_(setting("RIG_SMP_LOSS", 100.0) / 100),
      random_(setting("RIG_SEED", std::numeric_limits<std::uint32_t>::max())) {}

}  // namespace ibsmd::rig
