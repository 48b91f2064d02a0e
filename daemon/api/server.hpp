#pragma once

#include <list>

#include "daemon/api/listener.hpp"

namespace ibsmd::api {

// The reactor's side of the API: it follows the configuration, and runs the commands that the listener is
// asked for.
class Server final : private daemon::Subscriber {
 public:
  explicit Server(control::Controller& controller);

 private:
  void on_reloads_done() override { configure(); }
  void configure();
  // A function for the listener's thread, which has `step` run on the reactor's.
  template <class Argument>
  std::function<void(Argument)> hook(void (Server::*step)(Argument));
  void take_order(Listener::Order order);
  vendor::Task<> carry_out(Listener::Order order);
  void note_state(std::string error);
  void note_failed_login(std::string address);

  control::Controller& controller_;
  daemon::Daemon& daemon_;
  ThrottledLog failures_;
  std::string served_at_;
  std::shared_ptr<bool> is_alive_ = std::make_shared<bool>();
  std::optional<Listener> listener_;  // from the first need
  std::list<vendor::Task<>> orders_;
};

}  // namespace ibsmd::api
