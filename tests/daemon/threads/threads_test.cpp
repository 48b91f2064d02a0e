// On real time the routing job and the state writer have threads of their own. `./run races` runs this under
// ThreadSanitizer.

#include <gtest/gtest.h>
#include <spdlog/sinks/null_sink.h>

#include "daemon/daemon.hpp"
#include "daemon/ha/state/state_folder.hpp"
#include "vendor/sim/fabric.hpp"
#include "vendor/topology/dice.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

struct Threads : testing::Test {
  Threads() { std::filesystem::remove_all(folder); }
  ~Threads() override { std::filesystem::remove_all(folder); }

  // Returns the exit code.
  int run(const std::function<vendor::Task<>(Daemon&)>& story) {
    const PortOpener open_port = [&](vendor::Reactor& reactor, const config::PortChoice&) {
      return fabric.open_port(reactor, fabric.topology().origin(), vendor::PortRole::kManager);
    };
    const auto open_storage = [&] { return std::make_shared<StateFolder>(folder, ""); };
    Daemon daemon(config, {clock, log, open_port, [&](const auto&) { return config::Loaded{config}; }, false,
                           open_storage});
    const vendor::Task<> telling = story(daemon);
    daemon.reactor().run();
    return daemon.exit_code().value();
  }

  static vendor::Task<> next_sweep(Daemon& daemon) {
    for (const std::uint64_t before = daemon.sweep_count(); daemon.sweep_count() == before;)
      co_await vendor::Delay(daemon.reactor(), 1ms);
  }

  // Each change comes while the jobs of the last may still be running.
  vendor::Task<> keep_changing(Daemon& daemon, std::size_t changes) {
    constexpr std::array kEngines{"auto", "updn", "dfsssp", "nue"};
    co_await next_sweep(daemon);
    vendor::Task<> saving;
    for (std::size_t count = 0; count < changes; ++count) {
      const sim::PortRef cable = trunks[dice.below(trunks.size())];
      fabric.unlink(cable);
      saving = daemon.set_drained({{fabric.node(cable.node).guid, cable.port}});
      co_await vendor::Delay(daemon.reactor(), 200us * dice.below(20));
      fabric.relink(cable);
      config.routing.engines = {kEngines.at(dice.below(kEngines.size()))};
      config.keys.m_key = Key(1 + dice.below(3));
      daemon.reload();
      co_await vendor::Delay(daemon.reactor(), 500us * dice.below(20));
    }
    daemon.stop();
  }

  vendor::Task<> settle_and_stop(Daemon& daemon) {
    do {
      co_await next_sweep(daemon);
    } while (!daemon.last_sweep()->problems.empty());
    EXPECT_EQ(daemon.last_sweep()->hosts, 54);
    EXPECT_EQ(daemon.persistent().drained.size(), 1);
    daemon.stop();
  }

  const std::filesystem::path folder = testing::TempDir() + fmt::format("ibsmd-threads-{}", getpid());
  const vendor::SteadyClock clock;
  Log log{"ibsmd", std::make_shared<spdlog::sinks::null_sink_st>()};
  sim::Fabric fabric{sim::fat_tree3(6), clock};
  const std::vector<sim::PortRef> trunks = sim::trunks(fabric.topology());
  sim::Dice dice{1};
  config::Config config{.health = {.hold_down = 0s}};
};

TEST_F(Threads, JobsAreOvertakenByChangesAndByShutdowns) {
  const auto settle = [this](Daemon& daemon) { return settle_and_stop(daemon); };
  for (std::size_t changes = 1; changes <= 32; changes *= 2) {
    EXPECT_EQ(run([&](Daemon& daemon) { return keep_changing(daemon, changes); }), EXIT_SUCCESS);
    EXPECT_EQ(run(settle), EXIT_SUCCESS);
  }
}

}  // namespace
}  // namespace ibsmd::daemon
