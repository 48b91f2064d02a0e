#pragma once

#include "daemon/control/controller.hpp"
#include "tests/fuzz/bed.hpp"

namespace ibsmd::fuzz {

// Gives a daemon what the control socket would, and judges the replies.
class Console {
 public:
  explicit Console(Tapped& sm) : sm_(sm), controller_(sm.daemon(), log_) {}

  void send(std::string_view request);
  // Each is one line of JSON with a result, or with an error that the daemon meant to give.
  void require_sound_replies();
  // All that changes nothing, and the metrics.
  void ask_everything();

 private:
  Tapped& sm_;
  Log log_{"control"};
  control::Controller controller_;
  std::vector<std::pair<std::string, vendor::Task<std::string>>> pending_;
};

}  // namespace ibsmd::fuzz
