#include "tests/simulation/chaos/run.hpp"

#include "tests/simulation/chaos/recovery.hpp"
#include "tests/simulation/chaos/strikes.hpp"
#include "tests/simulation/chaos/violation.hpp"
#include "tests/simulation/chaos/watch.hpp"

namespace ibsmd::chaos {
namespace {

using namespace std::chrono_literals;

// The longest backoff is 32 s, and light sweeps take as long to audit every switch.
constexpr auto kRecoveryTime = 75s;

// Often the next fault falls within the sweep that the last one began, at any of its Sets.
void pause(Site& site) {
  if (site.dice.chance(0.4)) {
    const sim::Tally& sets = site.fabric.statistics().sets;
    const std::uint64_t enough = sets.total() + 1 + site.dice.below(site.dice.chance(0.5) ? 10 : 150);
    site.cluster.run_until([&] { return sets.total() >= enough; }, 1s);
    return;
  }
  static constexpr std::array<Duration, 6> kSpans{20us, 200us, 2ms, 100ms, 1s, 3s};
  const Duration span = site.any_of(kSpans);
  site.cluster.run_for(span * (1 + site.dice.below(4)));
}

void strike_and_heal(Site& site) {
  // Each run leaves out many kinds, so that no fault is always hidden behind another.
  std::vector<Strike> kinds(strikes().begin(), strikes().end());
  site.dice.shuffle(kinds);
  kinds.resize(3 + site.dice.below(kinds.size() - 2));
  for (std::size_t left = 5 + site.dice.below(30); left > 0; --left) {
    pause(site);
    const Strike& strike = site.any_of(kinds);
    site.tell(strike.name);
    strike.act(site);
  }
  pause(site);
  heal(site);
  site.cluster.run_for(3s);
  restart_ports_with_anothers_key(site);
  site.cluster.run_for(kRecoveryTime);
}

// The administrator gives every SM the same file, and reloads them all. That may move the master, which is
// then reloaded too: only there does a file count that was not edited.
void settle_files(Site& site) {
  site.tell("settle the files");
  site.stranger.reset();
  site.write_every_file();
  reload_every_sm(site);
  site.cluster.run_for(site.may_change_m_key ? kRecoveryTime : 10s);
  reload_every_sm(site);
  // By then the two minutes have passed too in which a flooded SA waits for joins to be renewed.
  site.cluster.run_for(site.config.subnet.rebalance_after + 25s);
}

}  // namespace

Outcome run(std::uint64_t seed) {
  Site site(seed);
  try {
    const Watch watch(site);
    strike_and_heal(site);
    check_history(site);
    settle_files(site);
    check_recovery(site);
  } catch (const Violation& violation) {
    site.tell(violation.what());
    return {violation.what(), site.story()};
  }
  return {"", site.story()};
}

}  // namespace ibsmd::chaos
