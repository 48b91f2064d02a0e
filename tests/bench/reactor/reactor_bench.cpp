// The longest time for which the whole daemon keeps its reactor from other work, such as the SA's.

#include <benchmark/benchmark.h>

#include "daemon/daemon.hpp"
#include "vendor/sim/fabric.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::duration<double, std::milli>;

// The embedded fabric shares the reactor, so its own time is counted too.
class Scenario {
 public:
  explicit Scenario(benchmark::State& state)
      : state_(state), fabric_(sim::fat_tree3(static_cast<std::size_t>(state.range(0))), clock_) {}

  void run() {
    const vendor::Task<> story = tell_story();
    daemon_.reactor().run();
  }

 private:
  vendor::Task<> tell_story() {
    co_await measure("bring_up_ms", 1);
    const sim::PortRef cable = fabric_.at("leaf1-1", static_cast<PortNumber>(state_.range(0)));
    fabric_.unlink(cable);
    co_await measure("cable_ms", 1);
    fabric_.unlink(fabric_.id("spine2-2"));
    co_await measure("spine_ms", 1);
    fabric_.relink(cable);
    fabric_.relink(fabric_.id("spine2-2"));
    co_await measure("return_ms", 1);
    fabric_.reboot(fabric_.id("h100"));
    co_await measure("host_ms", 1);
    co_await measure("at_rest_ms", 0, config::Subnet().rebalance_after + 10s);
    daemon_.stop();
  }

  // A timer that should fire every 200 µs is late by the length of a turn.
  vendor::Task<> measure(std::string name, std::uint64_t sweeps, Duration rest = 1s) {
    const std::uint64_t wanted = daemon_.sweep_count() + sweeps;
    Milliseconds longest{};
    for (TimePoint end = clock_.now() + rest; clock_.now() < end;) {
      if (daemon_.sweep_count() < wanted) end = clock_.now() + rest;
      const TimePoint before = clock_.now();
      co_await vendor::Delay(daemon_.reactor(), 200us);
      longest = std::max<Milliseconds>(longest, clock_.now() - before);
    }
    state_.counters[name] = longest.count();
  }

  benchmark::State& state_;
  vendor::SteadyClock clock_;
  sim::Fabric fabric_;
  Log log_{"ibsmd"};
  daemon::Daemon daemon_{{}, {clock_, log_, [this](vendor::Reactor& reactor, const config::PortChoice&) {
                                return fabric_.open_port(reactor, fabric_.topology().origin(),
                                                         vendor::PortRole::kManager);
                              }}};
};

void longest_turn(benchmark::State& state) {
  while (state.KeepRunning()) Scenario(state).run();
}

BENCHMARK(longest_turn)->ArgName("fat3")->Arg(54)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace ibsmd
