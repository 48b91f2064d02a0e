#pragma once

#include <functional>
#include <memory>

#include "config/config.hpp"
#include "daemon/control/controller.hpp"

namespace ibsmd::api {

// Throws config::Error unless the files that the settings name can be used.
void check_files(const config::Api& settings);

// Speaks HTTPS on a thread of its own, so that no handshake and no flood takes the reactor's time. It shares
// nothing with the reactor: requests and replies are passed as values.
class Listener {
 public:
  static constexpr std::size_t kMostConnections = 64;  // one more displaces the oldest that has not logged in
  static constexpr std::chrono::seconds kTimeToAsk{10};
  static constexpr std::chrono::seconds kTimeToRead{60};

  using Ticket = std::uint64_t;
  struct Order {
    Ticket ticket = 0;
    control::Arguments arguments;
    bool needs_master = false;
    std::string caller;
  };
  // Each is called on the listener's thread.
  struct Hooks {
    std::function<void(Order)> on_order;
    std::function<void(std::string error)> on_state;  // empty once it is listening
    std::function<void(std::string address)> on_failed_login;
  };

  explicit Listener(Hooks hooks);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  // Reads the files again. If they cannot be used it serves nobody, since a password may have been revoked.
  void configure(config::Api settings);
  void reply(Ticket ticket, control::Reply reply);

 private:
  class Session;
  class Worker;

  std::unique_ptr<Worker> worker_;
};

}  // namespace ibsmd::api
