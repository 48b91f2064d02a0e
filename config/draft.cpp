#include "config/draft.hpp"

namespace ibsmd::config {
namespace {

void add_finding(Mistakes& findings, const Place& place, std::string message) {
  if (findings.size() > kMostFindings) return;
  if (findings.size() == kMostFindings) {
    message = fmt::format("no more than {} of these are listed; mend those above first", kMostFindings);
  }
  findings.push_back({place.source, place.line, std::move(message)});
}

}  // namespace

Place Draft::place_of(std::string_view key) const {
  const auto found = places.find(key);
  return found == places.end() ? Place{std::string(key)} : found->second;
}

void Draft::refuse(const Place& place, std::string message) {
  add_finding(mistakes, place, std::move(message));
}

void Draft::warn(const Place& place, std::string message) {
  add_finding(warnings, place, std::move(message));
}

void Draft::adopt(const Error& error) {
  for (const Mistake& mistake : error.mistakes()) refuse({mistake.source, mistake.line}, mistake.message);
}

void Source::refuse(int line, std::string message) const {
  if (draft.mistakes.size() > kMostFindings) throw Error(draft.mistakes);
  draft.refuse(at(line), std::move(message));
}

}  // namespace ibsmd::config
