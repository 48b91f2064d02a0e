#pragma once

#include "osmtest/session.hpp"
#include "vendor/reactor.hpp"

namespace ibsmd::osmtest {

// For a program on real time. From this call on, a signal that would end the process interrupts it instead.
Surroundings live_surroundings(vendor::Reactor& reactor, const vendor::Clock& clock, vendor::Port& port);
// The number of that signal, or 0.
int caught_signal();

}  // namespace ibsmd::osmtest
