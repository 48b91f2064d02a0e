#pragma once

#include "daemon/records/cabling_report.hpp"
#include "daemon/records/stored_baseline.hpp"
#include "daemon/subscriber.hpp"
#include "vendor/waits.hpp"

namespace ibsmd::daemon {

// After each sweep, and beside the reactor, brings the baseline up to date and says what differs. The archive
// holds the baseline in between.
class BaselineKeeper final : private Subscriber {
 public:
  BaselineKeeper(Daemon& daemon, Archive& archive);

  // The next look takes the fabric as it is for the baseline.
  void accept();
  void stop() { keeping_ = {}; }
  bool is_idle() const { return !has_work_; }

  // Without its absent hosts, and cut short. Null until this term has had a look.
  const std::shared_ptr<const CablingReport>& report() const { return report_; }
  StoredBaseline baseline() const { return StoredBaseline::in(archive_); }
  // Null if none is configured, or if it has never been read.
  const std::shared_ptr<const NamedPlan>& plan() const { return plan_; }
  // Empty unless the configured plan cannot be used.
  const std::string& plan_error() const { return read_error_.empty() ? match_error_ : read_error_; }

 private:
  struct Pending {
    std::optional<StoredBaseline> masters;
    bool reads_plan = false;
    bool accepts = false;
  };

  void on_state(wire::SmState state) override;
  void on_sweep(const sm::SweepReport& /*report*/) override { wake(); }
  void on_masters_copy(const Archive& copy) override;
  void on_reload(const config::Mistakes& mistakes) override;

  void wake();
  vendor::Task<> keep();
  vendor::Task<> read_plan();
  vendor::Task<> look(Pending work);

  Daemon& daemon_;
  Archive& archive_;
  Pending pending_{.reads_plan = true};
  bool has_work_ = false;
  std::uint64_t term_ = 0;
  std::size_t masters_hash_ = 0;
  std::shared_ptr<const NamedPlan> plan_;
  std::string read_error_;
  std::string match_error_;
  std::shared_ptr<const CablingReport> report_;
  vendor::Signal woken_;
  std::uint64_t wakes_ = 0;
  vendor::Task<> keeping_;
};

}  // namespace ibsmd::daemon
