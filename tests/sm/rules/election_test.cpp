#include <gtest/gtest.h>

#include "sm/election/rules.hpp"

namespace ibsmd::sm {
namespace {

using wire::SmInfo;
using wire::SmState;

SmInfo manager(std::uint64_t guid, std::uint8_t priority, SmState state = SmState::kStandby) {
  return SmInfo().set(SmInfo::kGuid, Guid(guid)).set(SmInfo::kPriority, priority).set(SmInfo::kState, state);
}

TEST(ElectionRules, PriorityWinsAndThenTheLowerGuid) {
  EXPECT_TRUE(outranks(manager(9, 2), manager(1, 1)));
  EXPECT_TRUE(outranks(manager(1, 2), manager(9, 2)));
  EXPECT_FALSE(outranks(manager(9, 2), manager(1, 2)));
  EXPECT_FALSE(outranks(manager(1, 2), manager(1, 2)));
}

TEST(ElectionRules, TheHeirIsTheBestOfThoseThatOutrankUsAndAreReady) {
  const SmInfo self = manager(5, 5, SmState::kMaster);
  std::vector peers{manager(6, 5), manager(1, 4), manager(2, 15, SmState::kDiscovering),
                    manager(3, 15, SmState::kNotActive)};
  EXPECT_EQ(find_heir(self, peers), std::nullopt);
  for (const SmInfo& better : {manager(4, 5), manager(8, 6), manager(7, 6, SmState::kMaster)}) {
    peers.insert(peers.begin() + 2, better);
    EXPECT_EQ(find_heir(self, peers), better);
  }
}

TEST(ElectionRules, AMasterThatOutranksUsInheritsBeforeABetterStandby) {
  const std::vector peers{manager(1, 15), manager(2, 6, SmState::kMaster), manager(3, 4, SmState::kMaster)};
  EXPECT_EQ(find_heir(manager(5, 5, SmState::kMaster), peers), peers[1]);
  EXPECT_EQ(find_heir(manager(5, 7, SmState::kMaster), peers), peers[0]);
}

TEST(ElectionRules, AMasterThatStopsTakesAStandbyOfAnyRank) {
  std::vector peers{manager(1, 15, SmState::kDiscovering), manager(2, 15, SmState::kMaster)};
  EXPECT_EQ(find_best_standby(peers), std::nullopt);
  peers.insert(peers.end(), {manager(4, 0), manager(3, 0)});
  EXPECT_EQ(find_best_standby(peers), manager(3, 0));
}

TEST(ElectionRules, ANewcomerStandsByForAnyMasterOrElseABetterSm) {
  const SmInfo self = manager(5, 5, SmState::kDiscovering);
  std::vector peers{manager(1, 4), manager(2, 15, SmState::kNotActive)};
  EXPECT_EQ(find_superior(self, peers), std::nullopt);
  for (const SmInfo& superior : {manager(3, 9, SmState::kDiscovering), manager(4, 0, SmState::kMaster)}) {
    peers.push_back(superior);
    EXPECT_EQ(find_superior(self, peers), superior);
  }
}

}  // namespace
}  // namespace ibsmd::sm
