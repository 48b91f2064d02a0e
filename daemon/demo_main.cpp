// Runs the daemon on an embedded fabric, pulls a cable, and puts it back.

#include <spdlog/sinks/stdout_color_sinks.h>

#include "daemon/daemon.hpp"
#include "vendor/sim/fabric.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

// The way that the switches' own tables send a packet.
std::vector<sim::PortRef> follow(const sim::Fabric& fabric, std::string_view from, std::string_view to) {
  std::vector<sim::PortRef> exits{fabric.endport(from)};
  for (auto next = fabric.port(from).peer;
       next && fabric.node(next->node).is_switch() && exits.size() < 64;) {
    const PortNumber out = fabric.node(next->node).route(fabric.port(to).lid());
    if (!fabric.node(next->node).has_port(out)) break;
    exits.push_back({next->node, out});
    next = fabric.port(exits.back()).is_active() ? fabric.port(exits.back()).peer : std::nullopt;
  }
  return exits;
}

bool show_route(const sim::Fabric& fabric, std::string_view from, std::string_view to) {
  const std::vector<sim::PortRef> exits = follow(fabric, from, to);
  std::string text;
  for (const sim::PortRef exit : exits) text += fabric.nodes().name_of(exit) + " > ";
  const bool arrives =
      fabric.port(exits.back()).is_active() && fabric.port(exits.back()).peer == fabric.endport(to);
  fmt::print("   {} to {}: {}{}\n", from, to, text, arrives ? to : "LOST");
  return arrives;
}

vendor::Task<> next_sweep(Daemon& daemon) {
  const std::uint64_t before = daemon.sweep_count();
  while (daemon.sweep_count() == before) co_await vendor::Delay(daemon.reactor(), 100ms);
}

vendor::Task<> tell_story(sim::Fabric& fabric, Daemon& daemon) {
  constexpr std::string_view kFrom = "h1";
  constexpr std::string_view kTo = "h100";
  fmt::print("\n== A cold fabric comes up\n");
  co_await next_sweep(daemon);
  bool arrives = show_route(fabric, kFrom, kTo);

  const sim::PortRef cable = follow(fabric, kFrom, kTo).at(1);
  fmt::print("\n== The cable in {} fails\n", fabric.nodes().name_of(cable));
  fabric.unlink(cable);
  show_route(fabric, kFrom, kTo);
  co_await next_sweep(daemon);
  arrives &= show_route(fabric, kFrom, kTo);

  fmt::print("\n== It is replaced\n");
  fabric.relink(cable);
  co_await next_sweep(daemon);
  arrives &= show_route(fabric, kFrom, kTo);
  fmt::print("\n");
  daemon.stop(arrives ? EXIT_SUCCESS : EXIT_FAILURE);
}

int run_demo() {
  const vendor::SteadyClock clock;
  Log log("ibsmd", std::make_shared<spdlog::sinks::stdout_color_sink_st>());
  log.set_pattern("   ibsmd: %^%v%$");
  sim::Fabric fabric(sim::fat_tree3(8), clock);
  const PortOpener open_port = [&](vendor::Reactor& reactor, const config::PortChoice&) {
    return fabric.open_port(reactor, fabric.topology().origin(), vendor::PortRole::kManager);
  };
  Daemon daemon({}, {clock, log, open_port});
  const vendor::Task<> story = tell_story(fabric, daemon);
  daemon.reactor().run();
  return daemon.exit_code().value();
}

}  // namespace
}  // namespace ibsmd::daemon

int main() { return ibsmd::daemon::run_demo(); }
