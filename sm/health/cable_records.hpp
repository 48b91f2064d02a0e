#pragma once

#include <map>
#include <set>
#include <vector>

#include "config/config.hpp"
#include "sm/health/hold_down.hpp"
#include "sm/health/port_tally.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sm {

// The recent misdeeds of cables, and the verdicts on them. A cable with a clean record has no entry.
class CableRecords {
 public:
  // Evidence older than this is forgotten.
  static constexpr std::chrono::minutes kWindow{5};

  struct Ends {
    LinkProblem::End one;
    LinkProblem::End other;
    bool is_trunk = false;  // between switches; there is no way round any other cable
  };

  CableRecords(const config::Health& settings, Log& log, const vendor::Clock& clock)
      : settings_(settings), log_(log, clock), clock_(clock) {}

  // As the sweep sees them.
  void note_flaps(const Ends& ends, std::uint64_t count);
  // As the counters or a trap of `ends.one` tell.
  void note_growth(const Ends& ends, const ErrorGrowth& growth);
  void note_error_trap(const Ends& ends);
  // Pardons the cables that have served their time, and forgets old evidence.
  void review();
  void clear() { records_.clear(); }

  bool empty() const { return records_.empty(); }
  // Whether held_down() may have changed since the last call.
  bool take_news() { return std::exchange(has_news_, false); }
  std::set<Place> held_down() const;
  std::vector<HoldDown> hold_downs() const;
  void inherit(const HoldDown& hold_down);
  std::vector<LinkProblem> problems(std::size_t most) const;
  std::size_t count(LinkProblem::Kind kind) const;

 private:
  // A sum over the last kWindow.
  class Recent {
   public:
    // Returns the new sum.
    std::uint64_t add(std::uint64_t amount, TimePoint now);

   private:
    std::vector<std::pair<TimePoint, std::uint64_t>> amounts_;
  };

  // Witnesses see the same events, so each has sums of its own.
  struct Witness {
    Recent flaps;
    Recent errors;
    Recent alarms;
    Recent traps;
  };

  struct Record {
    Ends ends;
    Recent flaps_seen;
    std::array<Witness, 2> witnesses;
    std::optional<LinkProblem::Kind> verdict;
    std::string symptom;
    unsigned convictions = 0;
    TimePoint pardon_at;
    TimePoint forget_at;
  };

  Record& record_of(const Ends& ends);
  static Witness& witness_of(Record& record, Place place);
  void judge_flaps(Record& record, std::uint64_t count);
  void convict(Record& record, LinkProblem::Kind kind, std::string symptom);
  Duration term_after(unsigned convictions) const;
  bool is_held_down(const Record& record) const;
  LinkProblem problem_of(const Record& record) const;

  const config::Health& settings_;
  ThrottledLog log_;
  const vendor::Clock& clock_;
  std::map<std::pair<Place, Place>, Record> records_;
  bool has_news_ = false;
};

}  // namespace ibsmd::sm
