#pragma once

#include "sm/listener.hpp"
#include "vendor/histogram.hpp"

namespace ibsmd::daemon {

// Totals since the start, over every term as master.
struct SweepStatistics {
  void on_cables(const sm::CableChanges& changes) {
    cables_lost += std::ranges::count(changes.lost, false, &sm::Cable::is_only_out_of_sight);
    cables_gained += changes.gained.size();
    is_repairing |= !changes.lost.empty();
  }

  void on_sweep(const sm::SweepReport& report) {
    sweeps.add(report.duration);
    if (std::exchange(is_repairing, false)) repairs.add(report.duration);
    table_blocks += report.table_blocks;
  }

  void on_state(wire::SmState state) {
    terms_as_master += state == wire::SmState::kMaster ? 1 : 0;
    is_repairing = false;
  }

  Histogram sweeps;
  Histogram repairs;  // the sweeps that found a cable lost
  std::uint64_t table_blocks = 0;
  std::uint64_t cables_lost = 0;
  std::uint64_t cables_gained = 0;
  std::uint64_t traps = 0;
  std::uint64_t terms_as_master = 0;
  bool is_repairing = false;
};

}  // namespace ibsmd::daemon
