#include "daemon/records/journal.hpp"

#include "daemon/daemon.hpp"
#include "daemon/version/version.hpp"
#include "sm/election/rules.hpp"
#include "vendor/text/phrases.hpp"

namespace ibsmd::daemon {
namespace {

// Most problems have no moment of their own: they are found by looking.
constexpr std::chrono::seconds kProblemReviewInterval{1};
// More at once is a power cut.
constexpr std::size_t kMostCablesRecorded = 1000;

// The text of a cable's problem changes with its counts.
std::string identity_of(const Problem& problem) {
  if (problem.ends.empty() || problem.ends.front().node == Guid()) return problem.kind + problem.text;
  return fmt::format("{} {} {}", problem.kind, problem.ends.front().node, problem.ends.front().port);
}

Event start_of(const Problem& problem) {
  Event event{.kind = "problem", .text = problem.text, .is_routine = problem.kind == "link_missing"};
  for (const sm::Place end : problem.ends) event.nodes.push_back(end.node);
  return event;
}

}  // namespace

Journal::Journal(Daemon& daemon, Archive& archive)
    : Subscriber(daemon.subscribers()),
      daemon_(daemon),
      events_(archive),
      started_(daemon.reactor().now()),
      news_(daemon.reactor()),
      storing_(daemon.reactor()),
      reviewing_(daemon.reactor()) {
  record("start", fmt::format("ibsmd {} started on port {}", version_and_commit(),
                              daemon.dispatcher().identity().guid));
  keep_reviewing();
}

void Journal::record(std::string_view kind, std::string text, std::vector<Guid> nodes) {
  add({.kind = std::string(kind), .text = std::move(text), .nodes = std::move(nodes)});
}

void Journal::add(Event event) {
  event.time = daemon_.reactor().clock().wall_time();
  event.author = daemon_.dispatcher().identity().guid;
  events_.add(std::move(event));
  announce_news();
}

void Journal::announce_news() {
  if (!storing_.pending()) storing_.start({}, [this] { events_.store(); });
  wake();
}

void Journal::close() {
  reviewing_.cancel();
  record("stop", fmt::format("ibsmd stopped on port {}", daemon_.dispatcher().identity().guid));
  events_.store();
}

vendor::Task<bool> Journal::wait_until(std::function<bool()> is_done, Duration limit) {
  const TimePoint deadline = daemon_.reactor().now() + limit;
  while (!is_done()) {
    if (daemon_.reactor().now() >= deadline) co_return false;
    co_await news_.wait(deadline);
  }
  co_return true;
}

void Journal::keep_reviewing() {
  reviewing_.start(kProblemReviewInterval, [this] {
    review_problems();
    keep_reviewing();
  });
}

void Journal::review_problems() {
  if (daemon_.is_stopping() || !daemon_.is_ready()) return;
  std::map<std::string, Event> before = std::exchange(problems_, {});
  for (const Problem& problem : find_problems(daemon_)) {
    const auto [start, is_first] = problems_.try_emplace(identity_of(problem), start_of(problem));
    if (is_first && before.erase(start->first) == 0) add(start->second);
  }
  for (auto& [identity, event] : before) {
    event.kind = "problem_cleared";
    add(std::move(event));
  }
}

// The problems of one role are not seen from another, which is not their end.
void Journal::on_state(wire::SmState state) {
  problems_.clear();
  out_of_sight_.clear();
  has_swept_ = false;
  const std::string name = daemon_.manager().name_of_manager(daemon_.dispatcher().identity().guid);
  record("role", fmt::format("the SM on {} is now {}", name, sm::name_of(state)));
}

void Journal::on_sweep(const sm::SweepReport& report) {
  last_sweep_time_ = daemon_.reactor().clock().wall_time();
  if (!daemon_.manager().has_demand()) ++settled_sweeps_;
  if (!std::exchange(has_swept_, true) || report.table_blocks != 0) {
    add({.kind = "routes",
         .text = fmt::format("{} host ports and {} switches routed; {} table blocks sent in {:.3f} s",
                             report.hosts, report.switches, report.table_blocks,
                             std::chrono::duration<double>(report.duration).count()),
         .is_routine = true});
  }
  review_problems();
  wake();
}

void Journal::on_cables(const sm::CableChanges& changes) {
  std::map<std::string_view, std::vector<const sm::Cable*>> by_kind;
  for (const sm::Cable& cable : changes.lost) {
    by_kind[cable.is_only_out_of_sight ? "out_of_sight" : "link_down"].push_back(&cable);
    if (cable.is_only_out_of_sight) out_of_sight_.insert(std::min(cable.one, cable.other));
  }
  for (const sm::Cable& cable : changes.gained)
    by_kind[out_of_sight_.erase(std::min(cable.one, cable.other)) != 0 ? "in_sight" : "link_up"].push_back(
        &cable);
  for (const std::string_view kind : {"link_down", "out_of_sight", "link_up", "in_sight"})
    record_cables(kind, by_kind[kind]);
}

void Journal::record_cables(std::string_view kind, const std::vector<const sm::Cable*>& cables) {
  const std::size_t named = std::min(cables.size(), kMostCablesRecorded);
  for (const sm::Cable* const cable : std::span(cables).first(named))
    add({.kind = std::string(kind),
         .text = cable->name,
         .nodes = {cable->one.node, cable->other.node},
         .is_routine = true});
  if (cables.size() > named) record(kind, text::counted(cables.size() - named, "more cable", "more cables"));
}

void Journal::on_masters_copy(const Archive& copy) {
  if (events_.take_in(copy)) announce_news();
}

void Journal::on_reload(const config::Mistakes& mistakes) {
  if (mistakes.empty()) return record("reload", "the configuration was reloaded");
  record("reload_refused", mistakes.front().text());
}

}  // namespace ibsmd::daemon
