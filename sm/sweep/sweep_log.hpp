#pragma once

#include "sm/context.hpp"
#include "sm/listener.hpp"

namespace ibsmd::sm {

// What a sweep says of itself: what changed, progress while it is long, and one summary line.
class SweepLog {
 public:
  explicit SweepLog(Context& context)
      : context_(context), change_log_(context.log, context.reactor.clock()), progress_(context.reactor) {}

  // The first phase after a summary starts a new sweep.
  void begin_phase(std::string_view phase);
  void end_phase();
  void changes(const CableChanges& changes);
  // The sweep found nothing to do.
  void abandon() { started_.reset(); }
  SweepReport summarise(const routing::Routes* routes, std::uint64_t all_table_blocks);

 private:
  std::uint64_t all_smps() const;
  void note_phase_time();
  void report_progress();

  Context& context_;
  ThrottledLog change_log_;
  vendor::Timer progress_;
  std::string_view phase_;
  TimePoint phase_started_;
  std::optional<TimePoint> started_;
  std::uint64_t smps_at_start_ = 0;
  std::uint64_t table_blocks_at_start_ = 0;
  std::vector<std::string> problems_at_start_;
};

}  // namespace ibsmd::sm
