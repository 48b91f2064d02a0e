#include "sm/routing/engines/offer_queue.hpp"

#include <random>
#include <set>

#include <gtest/gtest.h>

namespace ibsmd::routing {
namespace {

TEST(OfferQueue, GivesEachSwitchOnceByItsLowestCostAndThenItsIndex) {
  std::mt19937 random(1);
  for (SwitchIndex switches = 1; switches <= 20; ++switches) {
    OfferQueue queue(switches);
    std::set<std::pair<float, SwitchIndex>> expected;
    for (SwitchIndex at = 0; at < switches; ++at) {
      const auto cost = static_cast<float>(random() % 4);
      queue.offer(at, cost + 10);
      queue.offer(at, cost);
      expected.emplace(cost, at);
    }
    for (const auto& [cost, at] : expected) {
      ASSERT_FALSE(queue.empty());
      EXPECT_EQ(queue.take(), at);
    }
    EXPECT_TRUE(queue.empty());
  }
}

}  // namespace
}  // namespace ibsmd::routing
