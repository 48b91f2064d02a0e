#include "sm/problems.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;

Duration backoff_after(unsigned failures) {
  return failures < 2 ? 0s : std::chrono::seconds(1 << std::min(failures - 2, 5U));
}

}  // namespace

void Problems::fail(Stage stage, Place place, std::string text) {
  Failure& failure = failures_[{stage, place}];
  if (failure.blocked_until) return;
  failure.text = std::move(text);
  failure.blocked_until = clock_.now() + backoff_after(++failure.count);
  if (failure.count == 2) log_.warn("{}", failure.text);
}

void Problems::note(std::string text) {
  const auto [entry, is_new] = noted_in_this_sweep_.insert_or_assign(std::move(text), true);
  if (is_new) log_.warn("{}", entry->first);
}

void Problems::forget(Place place) {
  std::erase_if(failures_, [place](const auto& entry) { return entry.first.second == place; });
}

bool Problems::blocks(Stage stage, Place place) const {
  const auto found = failures_.find({stage, place});
  return found != failures_.end() && found->second.blocked_until;
}

bool Problems::is_confirmed(Stage stage, Place place) const {
  const auto found = failures_.find({stage, place});
  return found != failures_.end() && !found->second.is_doubt();
}

bool Problems::is_retrying(Stage stage, Place place) const {
  const auto found = failures_.find({stage, place});
  return found != failures_.end() && !found->second.blocked_until && !found->second.is_doubt();
}

std::vector<Place> Problems::retry_doubts(Stage stage) {
  std::vector<Place> places;
  for (auto& [key, failure] : failures_) {
    if (key.first != stage || !failure.is_doubt() || !failure.blocked_until) continue;
    failure.blocked_until.reset();
    places.push_back(key.second);
  }
  return places;
}

std::vector<Place> Problems::retry_due() {
  std::vector<Place> places;
  for (auto& [key, failure] : failures_) {
    if (!failure.blocked_until || *failure.blocked_until > clock_.now()) continue;
    failure.blocked_until.reset();
    places.push_back(key.second);
  }
  return places;
}

void Problems::drop_recovered() {
  std::erase_if(failures_, [](const auto& entry) { return !entry.second.blocked_until; });
  std::erase_if(noted_in_this_sweep_, [](const auto& entry) { return !entry.second; });
  for (auto& [text, noted] : noted_in_this_sweep_) noted = false;
}

std::optional<TimePoint> Problems::next_retry() const {
  std::optional<TimePoint> next;
  for (const auto& [key, failure] : failures_) {
    if (failure.blocked_until && (!next || *failure.blocked_until < *next)) next = failure.blocked_until;
  }
  return next;
}

bool Problems::has_doubts() const {
  return std::ranges::any_of(failures_, [](const auto& entry) { return entry.second.is_doubt(); });
}

std::vector<std::string> Problems::descriptions() const {
  std::vector<std::string> texts;
  for (const auto& [key, failure] : failures_) {
    if (!failure.is_doubt()) texts.push_back(failure.text);
  }
  for (const auto& [text, noted] : noted_in_this_sweep_) texts.push_back(text);
  return texts;
}

}  // namespace ibsmd::sm
