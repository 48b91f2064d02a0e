#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ibsmd::sm {

// Finds which of many shell patterns match a text. The patterns form a tree that the text goes down once, so
// the time depends on how many nearly match, and not on how many there are. fnmatch() has the last word.
class PatternSet {
 public:
  using Id = std::uint32_t;

  // Ids count up from zero. A pattern that is added again keeps its Id.
  Id add(const std::string& pattern);

  // Each once, in no order.
  std::vector<Id> matches(const std::string& text) const;

 private:
  using StateIndex = std::uint32_t;
  using ClassIndex = std::uint32_t;
  using Characters = std::bitset<256>;

  // The start of some patterns.
  struct State {
    std::vector<std::pair<char, StateIndex>> after_literal;
    std::vector<std::pair<ClassIndex, StateIndex>> after_class;
    StateIndex after_star = 0;  // zero for none, since nothing leads to the root
    bool is_star = false;
    std::vector<Id> ending;
  };

  StateIndex take_step(StateIndex from, std::string_view& pattern);
  template <class Label>
  StateIndex follow(StateIndex from, std::vector<std::pair<Label, StateIndex>> State::* edges, Label label);
  StateIndex star_after(StateIndex from);
  ClassIndex class_of(std::string_view bracket);

  std::vector<State> states_{1};
  std::vector<std::string> patterns_;
  std::map<std::string, Id> ids_;
  std::vector<Characters> classes_;
  std::map<std::string, ClassIndex> class_indexes_;
};

}  // namespace ibsmd::sm
