#pragma once

#include <functional>
#include <memory>

#include "vendor/reactor.hpp"

namespace ibsmd::daemon {

// Keeps SIGINT, SIGTERM and SIGHUP pending until a SignalReceiver takes them, so that one that comes
// during the start still ends in a clean shutdown. Call it first, before any thread exists.
void hold_signals();

// Lets those signals end the program again, for when there is nothing to shut down.
void release_signals();

class SignalReceiver {
 public:
  SignalReceiver(vendor::Reactor& reactor, std::function<void()> on_stop, std::function<void()> on_reload);
  ~SignalReceiver();
  SignalReceiver(const SignalReceiver&) = delete;
  SignalReceiver& operator=(const SignalReceiver&) = delete;

 private:
  struct Descriptor;

  void receive();

  std::unique_ptr<Descriptor> descriptor_;
  std::function<void()> on_stop_;
  std::function<void()> on_reload_;
};

}  // namespace ibsmd::daemon
