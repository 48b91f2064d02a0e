#pragma once

#include <cstdint>
#include <string>

namespace ibsmd::chaos {

struct Outcome {
  std::string violation;  // empty if there was none
  std::string story;
};

// Strikes a site with the faults of this seed, heals it, and judges it throughout.
Outcome run(std::uint64_t seed);

}  // namespace ibsmd::chaos
