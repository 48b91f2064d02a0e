#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sm/subnet/place.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sm {

// What is wrong with the fabric now, and when to try each place again.
//
// A first failure is only a doubt, because a cable pulled in mid-sweep makes healthy nodes look silent.
// It is retried at once. A second one is logged, and the place is left alone for a growing time. A place
// whose retry passes without a new failure has recovered.
class Problems {
 public:
  enum class Stage : std::uint8_t { kDiscovery, kProgramming, kMulticast };

  Problems(Log& log, const vendor::Clock& clock) : log_(log, clock), clock_(clock) {}

  void fail(Stage stage, Place place, std::string text);
  // For what no retry can mend. It stands until a whole sweep passes without noting it.
  void note(std::string text);
  // The cable has been pulled, so whatever comes next deserves a fresh start.
  void forget(Place place);

  bool blocks(Stage stage, Place place) const;
  bool has_failed(Stage stage, Place place) const { return failures_.contains({stage, place}); }
  // Whether it has failed more than once.
  bool is_confirmed(Stage stage, Place place) const;
  // Whether this is the retry of a place that has failed more than once.
  bool is_retrying(Stage stage, Place place) const;

  // Each unblocks places, and returns them to be read again.
  std::vector<Place> retry_doubts(Stage stage);
  std::vector<Place> retry_due();
  // Ends a sweep that ran all its phases.
  void drop_recovered();

  std::optional<TimePoint> next_retry() const;
  bool empty() const { return failures_.empty() && noted_in_this_sweep_.empty(); }
  bool has_doubts() const;
  std::vector<std::string> descriptions() const;

 private:
  struct Failure {
    std::string text;
    unsigned count = 0;
    std::optional<TimePoint> blocked_until;  // nothing while it is being retried

    bool is_doubt() const { return count == 1; }
  };

  ThrottledLog log_;
  const vendor::Clock& clock_;
  std::map<std::pair<Stage, Place>, Failure> failures_;
  std::map<std::string, bool> noted_in_this_sweep_;
};

}  // namespace ibsmd::sm
