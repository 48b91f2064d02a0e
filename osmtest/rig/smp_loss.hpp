#pragma once

#include <random>

#include "vendor/wire/mad.hpp"

namespace ibsmd::rig {

// VL15 has no flow control, but ibsim loses nothing. This loses RIG_SMP_LOSS percent of the SMPs that the
// process sends, and of those that it receives, as RIG_SEED decides. A bad value ends the process.
class SmpLoss {
 public:
  SmpLoss();

  bool strikes(const wire::Mad& mad) { return wire::is_smp(mad[wire::Mad::kClass]) && is_lost_(random_); }

 private:
  std::bernoulli_distribution is_lost_;
  std::mt19937 random_;
};

}  // namespace ibsmd::rig
