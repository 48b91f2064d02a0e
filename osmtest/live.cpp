#include "osmtest/live.hpp"

#include <csignal>

namespace ibsmd::osmtest {
namespace {

volatile std::sig_atomic_t last_signal = 0;

}  // namespace

Surroundings live_surroundings(vendor::Reactor& reactor, const vendor::Clock& clock, vendor::Port& port) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    std::signal(number, [](int caught) { last_signal = caught; });
  }
  const auto wait = [&reactor, &port](TimePoint deadline) {
    vendor::Timer timer(reactor);
    timer.start_at(deadline, [&reactor] { reactor.stop(); });
    port.when_readable([&reactor] { reactor.stop(); });
    reactor.run();
  };
  return {port, clock, wait, [] { return last_signal != 0; }};
}

int caught_signal() { return last_signal; }

}  // namespace ibsmd::osmtest
