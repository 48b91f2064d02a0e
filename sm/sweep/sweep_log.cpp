#include "sm/sweep/sweep_log.hpp"

#include "vendor/text/phrases.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;

constexpr auto kProgressInterval = 2s;
constexpr std::size_t kMostLinksNamed = 3;

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

using text::counted;

std::string origin_of(const routing::Routes& routes) {
  return routes.engine == routing::kAdopted ? "with the routes that were found in the switches"
                                            : "routed by " + routes.engine;
}

std::string some_of(const std::vector<Cable>& cables) {
  const std::size_t named = std::min(cables.size(), kMostLinksNamed);
  std::string text;
  for (std::size_t at = 0; at < named; ++at) text += (at == 0 ? "" : ", ") + cables[at].name;
  return cables.size() > named ? fmt::format("{} and {} more", text, cables.size() - named) : text;
}

}  // namespace

void SweepLog::begin_phase(std::string_view phase) {
  const bool is_ticking = progress_.pending();
  note_phase_time();
  if (!started_) {
    started_ = context_.reactor.now();
    smps_at_start_ = all_smps();
  }
  phase_ = phase;
  phase_started_ = context_.reactor.now();
  if (!is_ticking) progress_.start(kProgressInterval, [this] { report_progress(); });
}

void SweepLog::end_phase() {
  note_phase_time();
  progress_.cancel();
}

void SweepLog::note_phase_time() {
  if (phase_.empty()) return;
  context_.log.debug("{} took {:.4f} s; {} SMPs so far", std::exchange(phase_, {}),
                     seconds(context_.reactor.now() - phase_started_), all_smps() - smps_at_start_);
}

void SweepLog::report_progress() {
  context_.log.info("still {}: {} SMPs in {:.0f} s", phase_, all_smps() - smps_at_start_,
                    seconds(context_.reactor.now() - *started_));
  progress_.start(kProgressInterval, [this] { report_progress(); });
}

void SweepLog::changes(const CableChanges& changes) {
  std::vector<Cable> down;
  std::vector<Cable> unseen;
  for (const Cable& cable : changes.lost) (cable.is_only_out_of_sight ? unseen : down).push_back(cable);
  if (!down.empty()) change_log_.warn("link down: {}", some_of(down));
  if (!unseen.empty()) change_log_.warn("out of sight: {}", some_of(unseen));
  if (!changes.gained.empty()) change_log_.info("link up: {}", some_of(changes.gained));
}

SweepReport SweepLog::summarise(const routing::Routes* routes, std::uint64_t all_table_blocks) {
  SweepReport report{
      .switches = context_.subnet.switches().size(),
      .smps = all_smps() - smps_at_start_,
      .table_blocks = all_table_blocks - std::exchange(table_blocks_at_start_, all_table_blocks),
      .duration = context_.reactor.now() - std::exchange(started_, std::nullopt).value(),
      .problems = context_.problems.descriptions()};
  report.hosts = context_.subnet.endports().size() - report.switches;

  const bool is_up = report.problems.empty();
  // The retries of a lasting problem would otherwise fill the log.
  const bool is_repeat = !is_up && report.problems == problems_at_start_ && report.table_blocks == 0;
  problems_at_start_ = report.problems;
  context_.log.log(is_repeat ? spdlog::level::debug
                   : is_up   ? spdlog::level::info
                             : spdlog::level::warn,
                   "subnet {}: {}, {}{}; {} and {} in {:.3f} s",
                   is_up ? "up" : "degraded by " + counted(report.problems.size(), "problem", "problems"),
                   counted(report.hosts, "host port", "host ports"),
                   counted(report.switches, "switch", "switches"),
                   routes == nullptr || report.switches == 0
                       ? ""
                       : fmt::format(" ({}, {})", routes->topology, origin_of(*routes)),
                   counted(report.table_blocks, "table block", "table blocks"),
                   counted(report.smps, "SMP", "SMPs"), seconds(report.duration));
  return report;
}

std::uint64_t SweepLog::all_smps() const {
  return context_.smps.counters().gets + context_.smps.counters().sets;
}

}  // namespace ibsmd::sm
