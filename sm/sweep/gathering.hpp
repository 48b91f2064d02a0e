#pragma once

#include <algorithm>

#include "vendor/clock.hpp"

namespace ibsmd::sm {

// While a cluster is being switched on, each newcomer would rewrite a block in every switch. So newcomers are
// gathered, for twice as long each time. The first two are taken in at once, and so is one after a pause.
class Gathering {
 public:
  // Newcomers wait until then.
  TimePoint end() const { return last_ + time_; }

  // Tables have been written for newcomers, who were first seen at `seen`.
  void note_growth(TimePoint seen, TimePoint now) {
    using namespace std::chrono_literals;
    constexpr Duration kPause = 2s;
    constexpr Duration kShortest = 125ms;
    constexpr Duration kLongest = 4s;
    constexpr unsigned kAtOnce = 2;
    in_a_row_ = seen > end() + kPause ? 1 : in_a_row_ + 1;
    time_ = in_a_row_ < kAtOnce ? Duration() : std::clamp(2 * time_, kShortest, kLongest);
    last_ = now;
  }

 private:
  TimePoint last_;
  Duration time_{};
  unsigned in_a_row_ = 0;
};

}  // namespace ibsmd::sm
