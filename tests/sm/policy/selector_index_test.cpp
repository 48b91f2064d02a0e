#include "sm/policy/selector_index.hpp"

#include <algorithm>
#include <random>

#include <fnmatch.h>
#include <gmock/gmock.h>

#include "sm/policy/pattern_set.hpp"

namespace ibsmd::sm {
namespace {

using testing::ElementsAre;

TEST(PatternSet, MatchesWhatTheShellWould) {
  const std::vector<std::string> parts{"a",    "b",     "-",   "*",    "?", "[ab]", "[!a]",        "[a-c]",
                                       "[]a]", "[^b-]", "\\*", "\\\\", "[", "]",    "[[:alpha:]]", "\\"};
  std::mt19937 random(1);
  PatternSet set;
  std::vector<std::string> patterns;
  for (int count = 0; count < 3000; ++count) {
    std::string pattern;
    for (auto length = random() % 6; length > 0; --length) pattern += parts[random() % parts.size()];
    if (set.add(pattern) == patterns.size()) patterns.push_back(pattern);
  }
  for (int count = 0; count < 500; ++count) {
    std::string text;
    for (auto length = random() % 6; length > 0; --length) text += "aabbc-*[]\\"[random() % 10];
    std::vector<PatternSet::Id> expected;
    for (PatternSet::Id id = 0; id < patterns.size(); ++id) {
      if (fnmatch(patterns[id].c_str(), text.c_str(), 0) == 0) expected.push_back(id);
    }
    std::vector<PatternSet::Id> found = set.matches(text);
    std::ranges::sort(found);
    ASSERT_EQ(found, expected) << text;
  }
}

TEST(PatternSet, TheTailOfALongPatternCounts) {
  PatternSet set;
  const std::string stem(100, 'n');
  set.add(stem + "a");
  const PatternSet::Id second = set.add(stem + "b");
  EXPECT_THAT(set.matches(stem + "b"), ElementsAre(second));
}

TEST(SelectorIndex, FindsAHostsTenantAmongThousands) {
  std::vector<config::PortSelector> tenants;
  tenants.reserve(2002);
  for (int tenant = 0; tenant < 2000; ++tenant)
    tenants.push_back({.descriptions = {fmt::format("*-t{} *", tenant)}});
  tenants.push_back({.descriptions = {"*-t17 */P2"}});
  tenants.push_back({.descriptions = {"*-t17 */P1", "gpu?-*"}});
  std::vector<const config::PortSelector*> selectors;
  selectors.reserve(tenants.size());
  for (const config::PortSelector& tenant : tenants) selectors.push_back(&tenant);

  const auto description = wire::NodeDescription::of("gpu3-t17 HCA-1");
  EXPECT_THAT(SelectorIndex(selectors).matches({.number = 1, .description = &description}),
              ElementsAre(17, 2001));
}

}  // namespace
}  // namespace ibsmd::sm
