#include "sm/health/cable_records.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;

// Retrainings, overruns and integrity errors each stand for a burst of errors, so a few are too many.
constexpr std::uint64_t kAlarmLimit = 5;
constexpr unsigned kMostDoublings = 4;

// The share of a count that falls into the window, if it was spread evenly over `span`.
std::uint64_t share_in_window(std::uint64_t count, Duration span) {
  if (span <= CableRecords::kWindow) return count;
  return count * std::chrono::seconds(CableRecords::kWindow).count() / (span / 1s);
}

}  // namespace

std::uint64_t CableRecords::Recent::add(std::uint64_t amount, TimePoint now) {
  constexpr auto kGrain = 10s;
  std::erase_if(amounts_, [now](const auto& entry) { return now - entry.first > kWindow; });
  if (amounts_.empty() || now - amounts_.back().first >= kGrain) amounts_.emplace_back(now, 0);
  amounts_.back().second += amount;
  std::uint64_t sum = 0;
  for (const auto& entry : amounts_) sum += entry.second;
  return sum;
}

void CableRecords::note_flaps(const Ends& ends, std::uint64_t count) {
  Record& record = record_of(ends);
  judge_flaps(record, record.flaps_seen.add(count, clock_.now()));
}

void CableRecords::note_growth(const Ends& ends, const ErrorGrowth& growth) {
  const ErrorCounts& counts = growth.errors;
  const std::uint64_t flaps = counts[PortError::kLinkDowned];
  const std::uint64_t errors = counts[PortError::kSymbol] + counts[PortError::kReceive];
  const std::uint64_t alarms = counts[PortError::kLinkRecovery] + counts[PortError::kLinkIntegrity] +
                               counts[PortError::kBufferOverrun];
  if (flaps + errors + alarms == 0) return;

  Record& record = record_of(ends);
  Witness& witness = witness_of(record, ends.one.place);
  const auto add = [&](Recent& recent, std::uint64_t count) {
    return recent.add(share_in_window(count, growth.span), clock_.now());
  };
  if (flaps != 0) judge_flaps(record, add(witness.flaps, flaps));
  // Pulling or training a sound cable makes a burst of errors too, so those say nothing.
  if (growth.has_retrained) return;
  if (const std::uint64_t sum = add(witness.errors, errors); errors != 0 && sum >= settings_.error_limit) {
    convict(record, LinkProblem::Kind::kErroring,
            fmt::format("had {} symbol or receive errors at {}", sum, ends.one.name));
  }
  if (const std::uint64_t sum = add(witness.alarms, alarms); alarms != 0 && sum >= kAlarmLimit) {
    convict(record, LinkProblem::Kind::kErroring,
            fmt::format("had {} retrainings, overruns or integrity errors at {}", sum, ends.one.name));
  }
}

void CableRecords::note_error_trap(const Ends& ends) {
  Record& record = record_of(ends);
  const std::uint64_t sum = witness_of(record, ends.one.place).traps.add(1, clock_.now());
  if (sum >= kAlarmLimit)
    convict(record, LinkProblem::Kind::kErroring,
            fmt::format("caused {} error traps at {}", sum, ends.one.name));
}

void CableRecords::judge_flaps(Record& record, std::uint64_t count) {
  if (count >= settings_.flap_limit)
    convict(record, LinkProblem::Kind::kFlapping, fmt::format("went down {} times", count));
}

void CableRecords::convict(Record& record, LinkProblem::Kind kind, std::string symptom) {
  const bool is_new = !record.verdict;
  record.verdict = kind;
  record.symptom = std::move(symptom);
  if (is_new) ++record.convictions;
  const Duration term = term_after(record.convictions);
  record.pardon_at = clock_.now() + term;
  record.forget_at = record.pardon_at + std::max<Duration>(term, kWindow);
  if (!is_new) return;

  has_news_ = true;
  const LinkProblem problem = problem_of(record);
  log_.warn("link {}: {} - {} {}; {}{}", problem.kind_name(), problem.one.name, problem.other.name,
            problem.symptom, problem.is_held_down ? "routes keep off it where they can; " : "",
            problem.remedy);
}

// A cable that errs only under load looks well while it is idle, so each relapse doubles its term.
Duration CableRecords::term_after(unsigned convictions) const {
  const Duration first_term = settings_.hold_down == 0s ? Duration(kWindow) : settings_.hold_down;
  return first_term * (1 << std::min(convictions - 1, kMostDoublings));
}

std::vector<HoldDown> CableRecords::hold_downs() const {
  std::vector<HoldDown> all;
  for (const auto& [places, record] : records_) {
    if (!is_held_down(record)) continue;
    all.push_back({record.ends.one, record.ends.other, *record.verdict, record.symptom,
                   static_cast<std::uint8_t>(std::min(record.convictions, kMostDoublings + 1)),
                   record.pardon_at});
  }
  return all;
}

void CableRecords::inherit(const HoldDown& hold_down) {
  if (hold_down.pardon_at <= clock_.now()) return;
  Record& record = record_of({hold_down.one, hold_down.other, true});
  if (record.verdict) return;
  record.verdict = hold_down.kind;
  record.symptom = hold_down.symptom;
  record.convictions = std::max<unsigned>(hold_down.convictions, 1);
  // The other host's clock may be wrong.
  const Duration term = term_after(record.convictions);
  record.pardon_at = std::min(hold_down.pardon_at, clock_.now() + term);
  record.forget_at = record.pardon_at + std::max<Duration>(term, kWindow);
}

void CableRecords::review() {
  const TimePoint now = clock_.now();
  for (auto& [places, record] : records_) {
    if (!record.verdict || now < record.pardon_at) continue;
    log_.info("link no longer suspect: {} - {}", record.ends.one.name, record.ends.other.name);
    record.verdict.reset();
    record.flaps_seen = {};
    record.witnesses = {};
    has_news_ = true;
  }
  std::erase_if(records_, [now](const auto& entry) { return now >= entry.second.forget_at; });
}

std::set<Place> CableRecords::held_down() const {
  std::set<Place> places;
  for (const auto& [ends, record] : records_) {
    if (is_held_down(record)) places.insert({ends.first, ends.second});
  }
  return places;
}

std::vector<LinkProblem> CableRecords::problems(std::size_t most) const {
  std::vector<LinkProblem> found;
  for (const auto& [places, record] : records_) {
    if (record.verdict && found.size() < most) found.push_back(problem_of(record));
  }
  return found;
}

std::size_t CableRecords::count(LinkProblem::Kind kind) const {
  return std::ranges::count_if(records_, [kind](const auto& entry) { return entry.second.verdict == kind; });
}

CableRecords::Record& CableRecords::record_of(const Ends& ends) {
  const auto [entry, is_new] = records_.try_emplace(std::minmax(ends.one.place, ends.other.place));
  Record& record = entry->second;
  if (is_new) record.ends = ends;
  record.forget_at = std::max(record.forget_at, clock_.now() + kWindow);
  return record;
}

CableRecords::Witness& CableRecords::witness_of(Record& record, Place place) {
  return record.witnesses[place == record.ends.one.place ? 0 : 1];
}

bool CableRecords::is_held_down(const Record& record) const {
  return record.verdict && record.ends.is_trunk && settings_.hold_down != 0s;
}

LinkProblem CableRecords::problem_of(const Record& record) const {
  const bool flaps = record.verdict == LinkProblem::Kind::kFlapping;
  return {*record.verdict,
          record.ends.one,
          record.ends.other,
          fmt::format("{} within {} minutes", record.symptom, kWindow.count()),
          flaps ? "unless a node keeps restarting, reseat both ends, then replace the cable"
                : "clean and reseat both ends; if the errors go on, replace the cable",
          is_held_down(record)};
}

}  // namespace ibsmd::sm
