// Seeded runs of one to three daemons under every kind of fault.
// IBSMD_SEEDS=FIRST-LAST chooses others than the fixed set.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/simulation/chaos/run.hpp"

namespace ibsmd::chaos {
namespace {

[[noreturn]] void run_and_exit(std::uint64_t seed) {
  constexpr unsigned kSecondsOfAnEndlessLoop = 300;
  alarm(kSecondsOfAnEndlessLoop);
  const Outcome outcome = run(seed);
  if (!outcome.violation.empty()) fmt::print(stderr, "{}VIOLATION: {}\n", outcome.story, outcome.violation);
  std::_Exit(outcome.violation.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

// In a process of its own, so that a crash or an endless loop names its seed too.
void expect_to_pass(std::uint64_t seed) {
  EXPECT_EXIT(run_and_exit(seed), testing::ExitedWithCode(EXIT_SUCCESS), "")
      << fmt::format("replay with: IBSMD_SEEDS={0}-{0} ./run test -R Chaos.EverySeed", seed);
}

TEST(Chaos, EverySeedKeepsThePromisesAndRecovers) {
  std::uint64_t first = 1;
  std::uint64_t last = 150;
  if (const char* const chosen = std::getenv("IBSMD_SEEDS")) {
    char dash = 0;
    ASSERT_TRUE(std::istringstream(chosen) >> first >> dash >> last && first <= last)
        << "IBSMD_SEEDS must be FIRST-LAST";
  }
  for (std::uint64_t seed = first; seed <= last; ++seed) expect_to_pass(seed);
}

TEST(Chaos, CongestionControlReachesAnAdapterWhoseLidMovesDuringItsTurn) { expect_to_pass(3235); }

TEST(Chaos, AVirtualPortThatComesWhileTheRecordOfChangesIsClearedIsFound) {
  expect_to_pass(9032);
  expect_to_pass(9374);
}

TEST(Chaos, AStandbysEditIsNotMissedBecauseAnotherSmAnswersInItsPlace) { expect_to_pass(24223); }

TEST(Chaos, NoNewRouteLeadsIntoTheSmsOwnSwitchWhileItsTableIsUnknown) { expect_to_pass(21277); }

TEST(Chaos, MendedRoutesCloseNoCreditLoopWithTheTrafficOfASilentHost) {
  expect_to_pass(26835);
  expect_to_pass(29332);
}

TEST(Chaos, ANewMasterMergesNoVlsUnderTheRoutesThatItFound) {
  expect_to_pass(13364);
  expect_to_pass(18942);
}

TEST(Chaos, NewRoutesUseOneVlWhileTheSmsOwnSwitchTakesNoSets) { expect_to_pass(16130); }

TEST(Chaos, ASeedReplaysExactly) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    const std::string story = run(seed).story;
    EXPECT_EQ(run(seed).story, story);
    EXPECT_NE(run(seed + 1).story, story);
  }
}

}  // namespace
}  // namespace ibsmd::chaos
