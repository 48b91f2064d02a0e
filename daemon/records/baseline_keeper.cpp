#include "daemon/records/baseline_keeper.hpp"

#include "daemon/daemon.hpp"
#include "sm/health/link_training.hpp"
#include "vendor/job.hpp"

namespace ibsmd::daemon {
namespace {

constexpr std::size_t kMostDifferencesListed = 1000;

sm::Baseline accepted(const sm::Subnet& subnet, const sm::Baseline& before, WallTime now) {
  // It must outrank the last acceptance, whatever the clock of that SM said.
  sm::Baseline baseline{.accepted_at = std::max(now, before.accepted_at + std::chrono::milliseconds(1))};
  for (const sm::LinkProblem& link : sm::find_odd_links(subnet))
    baseline.accepted_rates[link.one.place] = subnet[*subnet.find_port(link.one.place)].rate;
  return baseline;
}

std::shared_ptr<const CablingReport> cut_short(CablingReport report) {
  report.absent_hosts = std::vector<Problem>();
  report.differences.resize(std::min(report.differences.size(), kMostDifferencesListed));
  report.odd_links.resize(std::min(report.odd_links.size(), kMostDifferencesListed));
  return std::make_shared<const CablingReport>(std::move(report));
}

}  // namespace

BaselineKeeper::BaselineKeeper(Daemon& daemon, Archive& archive)
    : Subscriber(daemon.subscribers()),
      daemon_(daemon),
      archive_(archive),
      woken_(daemon.reactor()),
      keeping_(keep()) {}

void BaselineKeeper::accept() {
  pending_.accepts = true;
  wake();
}

void BaselineKeeper::on_state(wire::SmState /*state*/) {
  ++term_;
  report_.reset();
  match_error_.clear();
}

void BaselineKeeper::on_masters_copy(const Archive& copy) {
  std::size_t hash = 0;
  for (const ChunkId id : copy.ids(ChunkKind::kBaseline)) hash ^= hash_of(copy.get(id));
  if (std::exchange(masters_hash_, hash) == hash) return;
  pending_.masters = StoredBaseline::in(copy);
  wake();
}

void BaselineKeeper::on_reload(const config::Mistakes& mistakes) {
  pending_.reads_plan |= mistakes.empty();
  wake();
}

void BaselineKeeper::wake() {
  has_work_ = true;
  ++wakes_;
  woken_.raise();
}

vendor::Task<> BaselineKeeper::keep() {
  while (true) {
    co_await woken_.wait();
    const std::uint64_t wakes = wakes_;
    Pending work = std::exchange(pending_, {});
    if (work.reads_plan) co_await read_plan();
    vendor::Task<> looking = look(std::move(work));
    co_await looking;
    has_work_ = wakes_ != wakes;
    daemon_.journal().review_problems();
    daemon_.journal().wake();
  }
}

// One that cannot be read leaves the last in force.
vendor::Task<> BaselineKeeper::read_plan() {
  const std::filesystem::path file = daemon_.config().cabling.plan;
  std::shared_ptr<const NamedPlan> plan = plan_;
  std::string error;
  const auto read = [&](const std::stop_token&) {
    try {
      plan = file.empty() ? nullptr : std::make_shared<const NamedPlan>(NamedPlan::read(file));
    } catch (const std::runtime_error& failure) {
      error = failure.what();
    }
  };
  vendor::Job job(daemon_.reactor(), read);
  co_await job.finished();
  plan_ = std::move(plan);
  read_error_ = std::move(error);
}

vendor::Task<> BaselineKeeper::look(Pending work) {
  const std::shared_ptr<const sm::View> view = daemon_.last_sweep() ? daemon_.manager().view() : nullptr;
  if (!view && !work.masters) co_return;
  const std::uint64_t term = term_;
  const WallTime now = daemon_.reactor().clock().wall_time();
  StoredBaseline stored = baseline();
  std::shared_ptr<const CablingReport> report;
  std::string error;
  const auto update = [&, plan = plan_](const std::stop_token&) {
    sm::Baseline known = std::exchange(stored, {}).decode();
    if (work.masters) known.take_in(work.masters->decode());
    if (view && work.accepts) known = accepted(view->subnet(), known, now);
    if (view) known.learn(view->subnet(), now);
    stored = StoredBaseline::of(known);
    try {
      if (view) report = cut_short(CablingReport::of(view->subnet(), known, plan.get()));
    } catch (const cabling::PlanError& failure) {
      error = failure.what();
      report = cut_short(CablingReport::of(view->subnet(), known, nullptr));
    }
  };
  vendor::Job job(daemon_.reactor(), update);
  co_await job.finished();
  std::move(stored).put_into(archive_);
  if (term != term_ || !view) co_return;
  report_ = std::move(report);
  match_error_ = std::move(error);
}

}  // namespace ibsmd::daemon
