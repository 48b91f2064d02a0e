#include "sm/policy/pattern_set.hpp"

#include <algorithm>
#include <array>

#include <fnmatch.h>

namespace ibsmd::sm {
namespace {

// The bracket expression that starts `pattern`. Empty unless it is so plain that its end is beyond doubt.
std::string_view plain_bracket_at(std::string_view pattern) {
  const std::size_t end = pattern.find_first_of("[]\\", 1);
  if (end == std::string_view::npos || pattern[end] != ']') return {};
  const std::string_view bracket = pattern.substr(0, end + 1);
  return bracket == "[]" || bracket == "[!]" || bracket == "[^]" ? "" : bracket;
}

}  // namespace

PatternSet::Id PatternSet::add(const std::string& pattern) {
  const auto [known, is_new] = ids_.emplace(pattern, static_cast<Id>(patterns_.size()));
  if (!is_new) return known->second;
  patterns_.push_back(pattern);
  // No description is longer, so a pattern's tail is left to fnmatch() and takes no room in the tree.
  constexpr std::size_t kMostSteps = 64;
  StateIndex at = 0;
  std::string_view rest = pattern;
  for (std::size_t step = 0; step < kMostSteps && !rest.empty(); ++step) at = take_step(at, rest);
  if (!rest.empty()) at = star_after(at);
  states_[at].ending.push_back(known->second);
  return known->second;
}

PatternSet::StateIndex PatternSet::take_step(StateIndex from, std::string_view& pattern) {
  if (pattern[0] == '?' || pattern[0] == '[') {
    const std::string_view choice = pattern[0] == '?' ? "?" : plain_bracket_at(pattern);
    // Past a bracket that is not plain, any text is a candidate.
    pattern.remove_prefix(choice.empty() ? pattern.size() : choice.size());
    return choice.empty() ? star_after(from) : follow(from, &State::after_class, class_of(choice));
  }
  const bool is_star = pattern[0] == '*';
  if (pattern[0] == '\\' && pattern.size() > 1) pattern.remove_prefix(1);
  const char literal = pattern[0];
  pattern.remove_prefix(1);
  return is_star ? star_after(from) : follow(from, &State::after_literal, literal);
}

template <class Label>
PatternSet::StateIndex PatternSet::follow(StateIndex from,
                                          std::vector<std::pair<Label, StateIndex>> State::* edges,
                                          Label label) {
  for (const auto& [known, to] : states_[from].*edges) {
    if (known == label) return to;
  }
  const auto added = static_cast<StateIndex>(states_.size());
  (states_[from].*edges).emplace_back(label, added);
  states_.emplace_back();
  return added;
}

PatternSet::StateIndex PatternSet::star_after(StateIndex from) {
  if (states_[from].is_star) return from;
  if (states_[from].after_star == 0) {
    states_[from].after_star = static_cast<StateIndex>(states_.size());
    states_.push_back({.is_star = true});
  }
  return states_[from].after_star;
}

PatternSet::ClassIndex PatternSet::class_of(std::string_view bracket) {
  const auto [known, is_new] = class_indexes_.emplace(bracket, static_cast<ClassIndex>(classes_.size()));
  if (!is_new) return known->second;
  Characters& characters = classes_.emplace_back();
  for (std::size_t code = 1; code < characters.size(); ++code) {
    const std::array text{static_cast<char>(code), '\0'};
    characters[code] = fnmatch(known->first.c_str(), text.data(), 0) == 0;
  }
  return known->second;
}

std::vector<PatternSet::Id> PatternSet::matches(const std::string& text) const {
  // A star stays in play once it is reached. Other states have one way in, so they never come twice.
  std::vector<StateIndex> live;
  std::vector<StateIndex> next;
  std::vector<bool> is_reached_star(states_.size());
  const auto reach = [&](StateIndex state) {
    next.push_back(state);
    const StateIndex star = states_[state].after_star;
    if (star == 0 || is_reached_star[star]) return;
    is_reached_star[star] = true;
    next.push_back(star);
  };
  reach(0);
  for (const char character : text) {
    live.swap(next);
    next.clear();
    for (const StateIndex index : live) {
      const State& state = states_[index];
      if (state.is_star) next.push_back(index);
      for (const auto& [literal, to] : state.after_literal) {
        if (literal == character) reach(to);
      }
      for (const auto& [choice, to] : state.after_class) {
        if (classes_[choice][static_cast<unsigned char>(character)]) reach(to);
      }
    }
  }
  std::vector<Id> ids;
  for (const StateIndex index : next) {
    std::ranges::copy_if(states_[index].ending, std::back_inserter(ids),
                         [&](Id id) { return fnmatch(patterns_[id].c_str(), text.c_str(), 0) == 0; });
  }
  return ids;
}

}  // namespace ibsmd::sm
