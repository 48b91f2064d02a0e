#include <gmock/gmock.h>

#include "config/mistake.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/support/client.hpp"
#include "vendor/topology/generators.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Starts a daemon and, once it answers, an SA query that holds a buffer while it reads the switches.
// Returns false once the whole story fits in `events`.
bool stop_after(std::size_t events, int signals) {
  Cluster cluster(sim::leaf_spine(2, 2, 1));
  Client client(cluster, "h1");
  Manager& manager = cluster.start();
  std::optional<TimePoint> asked;
  for (std::size_t event = 0; event < events; ++event) {
    cluster.step();
    if (asked && cluster.now() > *asked + 10ms) return false;
    if (asked || !manager.has_swept()) continue;
    asked = cluster.now();
    const wire::Mad query = wire::Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kGetTable,
                                               wire::SlToVlRecord::kAttribute);
    client.port().send(client.sa_address(), query.bytes, {1s});
    cluster.fabric().unlink(cluster.fabric().id("spine0"));
  }

  for (int signal = 0; signal < signals; ++signal) manager.daemon().stop();
  EXPECT_TRUE(signals == 0 || cluster.run_until([&] { return !manager.is_running(); }, 1s))
      << "after event " << events;
  if (signals == 1) {
    EXPECT_EQ(manager.daemon().exit_code(), 0);
    EXPECT_EQ(manager.daemon().pool().in_use(), 0) << "after event " << events;
  }
  // The pool aborts here if a buffer is still out.
  manager.kill();
  EXPECT_FALSE(cluster.fabric().port("h0").info.has(wire::Capability::kIsSm));
  return true;
}

class StopAfterEveryEvent : public testing::TestWithParam<int> {};

TEST_P(StopAfterEveryEvent, ReturnsEveryBuffer) {
  std::size_t events = 0;
  while (stop_after(events, GetParam()) && !HasFailure()) ++events;
  EXPECT_GT(events, 300);
}

// No signal at all is the unwinding of a start that fails late.
INSTANTIATE_TEST_SUITE_P(Signals, StopAfterEveryEvent, testing::Values(0, 1, 2));

TEST(Shutdown, ASecondSignalSkipsTheWaits) {
  const auto time_to_stop = [](int signals) {
    Cluster cluster(sim::star(2));
    cluster.fabric().faults(cluster.fabric().id("leaf0")).silent = true;
    Manager& manager = cluster.start();
    cluster.run_for(110ms);
    const TimePoint start = cluster.now();
    for (int signal = 0; signal < signals; ++signal) manager.daemon().stop();
    cluster.run_until([&] { return !manager.is_running(); });
    return cluster.now() - start;
  };
  EXPECT_GT(time_to_stop(1), 100ms);
  EXPECT_EQ(time_to_stop(2), 0ms);
}

TEST(Shutdown, AVanishedDeviceEndsInFailure) {
  Cluster cluster(sim::fat_tree2(4));
  Manager& manager = cluster.bring_up();
  cluster.fabric().remove_device(cluster.fabric().id("h0"));
  cluster.settle();
  EXPECT_EQ(manager.daemon().exit_code(), 1);
  EXPECT_THAT(manager.log(), HasSubstr("has gone; check the adapter"));
  EXPECT_EQ(manager.daemon().pool().in_use(), 0);
}

TEST(Start, EachFailingStepThrowsOneLineAndLeavesThePortFree) {
  for (bool sim::Faults::* const step : {&sim::Faults::fail_to_open, &sim::Faults::fail_to_claim_is_sm}) {
    Cluster cluster(sim::star(2));
    cluster.fabric().faults().*step = true;
    EXPECT_THAT([&] { cluster.start(); },
                testing::ThrowsMessage<vendor::PortError>(testing::MatchesRegex("[^\n]+")));
    cluster.fabric().faults().*step = false;
    cluster.bring_up();
    EXPECT_TRUE(cluster.sound());
  }
}

TEST(Start, ASecondDaemonOnThePortIsRefusedAndHarmsNothing) {
  Cluster cluster(sim::star(2));
  cluster.bring_up();
  EXPECT_THROW(cluster.start(), vendor::PortError);
  EXPECT_TRUE(cluster.fabric().port("h0").info.has(wire::Capability::kIsSm));
}

TEST(Reload, AMistakeKeepsTheRunningConfiguration) {
  config::Config config;
  config.election.priority = 7;
  Cluster cluster(sim::star(2));
  Manager& manager = cluster.bring_up(config);
  manager.read_config = []() -> config::Config { throw config::Error("ibsmd.yaml", 3, "no such key"); };
  manager.daemon().reload();
  cluster.settle();
  EXPECT_THAT(manager.log(), HasSubstr("ibsmd.yaml:3: no such key"));
  EXPECT_EQ(manager.daemon().config(), config);
}

}  // namespace
}  // namespace ibsmd::support
