#include <gtest/gtest.h>

#include "tests/fuzz/inputs.hpp"
#include "vendor/topology/dice.hpp"

namespace ibsmd::fuzz {
namespace {

void mutate(std::string& input, const Inputs& pieces, sim::Dice& dice) {
  const std::size_t at = dice.below(input.size() + 1);
  const std::string& piece = pieces[dice.below(pieces.size())];
  switch (dice.below(5)) {
    case 0:
      input.erase(at, 1 + dice.below(8));
      break;
    case 1:
      input.insert(at, piece);
      break;
    case 2:
      input.replace(at, piece.size(), piece);
      break;
    default:
      input.replace(at, 1, 1, static_cast<char>(dice.below(256)));
  }
}

class Fuzz : public testing::TestWithParam<std::size_t> {
 protected:
  const Target& target = targets()[GetParam()];
};

TEST_P(Fuzz, SeedsAndInputsThatOnceFailedPass) {
  const auto seeds = seeds_of(target);
  ASSERT_FALSE(seeds.empty());
  for (const auto& [name, seed] : seeds) EXPECT_NO_THROW(target.run(seed)) << name;
}

TEST_P(Fuzz, MutatedSeedsPass) {
  constexpr int kRounds = 100;
  Inputs seeds;
  for (const auto& [name, seed] : seeds_of(target)) seeds.push_back(seed);
  const Inputs words = dictionary_of(target);
  sim::Dice dice(1);
  for (int round = 0; round < kRounds; ++round) {
    std::string input = seeds[dice.below(seeds.size())];
    for (std::size_t left = 1 + dice.below(3); left > 0; --left)
      mutate(input, dice.chance(0.5) ? words : seeds, dice);
    ASSERT_NO_THROW(target.run(input)) << testing::PrintToString(input);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Fuzz, testing::Range(std::size_t{0}, targets().size()),
                         [](const auto& each) { return std::string(targets()[each.param].name); });

}  // namespace
}  // namespace ibsmd::fuzz
