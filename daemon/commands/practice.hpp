// The commands that damage a simulated fabric.
#pragma once

#include "daemon/commands/usage.hpp"

namespace ibsmd::control::command {

inline constexpr std::string_view kPortHelp = "One end of a cable: 'leaf1[6]'.";

struct SimulatePull {
  static constexpr Usage kUsage{"simulate pull", kNothing, kQuick, "Pull a cable, or all of a node's.",
                                "simulate pull 'leaf1[6]'"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct SimulateRestore {
  static constexpr Usage kUsage{"simulate restore", kNothing, kQuick,
                                "Plug them in again, and end their traffic.", "simulate restore 'leaf1[6]'"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct SimulateErrors {
  static constexpr Usage kUsage{"simulate errors", kView, kQuick, "Count symbol errors on a cable.",
                                "simulate errors 'leaf1[6]' --count 500"};
  std::string port;
  Number count;

  void parameters(auto add) {
    add(port, "port", kPortHelp);
    add(count, "--count", "How many. Default: 1000.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct SimulateTraffic {
  static constexpr Usage kUsage{"simulate traffic", kView, kQuick,
                                "Count traffic out of a port. From 100% on, it is congested.",
                                "simulate traffic 'leaf1[6]' --percent 80"};
  std::string port;
  Number percent;

  void parameters(auto add) {
    add(port, "port", kPortHelp);
    add(percent, "--percent", "Of the link's rate. Default: 100.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

}  // namespace ibsmd::control::command
