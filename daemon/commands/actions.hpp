// The commands that change the fabric or the daemon.
#pragma once

#include "daemon/commands/usage.hpp"

namespace ibsmd::control::command {

struct Drain {
  static constexpr Usage kUsage{
      "drain", kRoutes, kSlow, "Move all traffic off a cable or switch, before service.", "drain 'leaf1[6]'"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Undrain {
  static constexpr Usage kUsage{"undrain", kRoutes, kSlow, "Let traffic return to a cable or switch.",
                                "undrain 'leaf1[6]'"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct CablingAccept {
  static constexpr Usage kUsage{"cabling accept", kView, kSlow,
                                "Take the fabric as it is now for the baseline.", "cabling accept"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Sweep {
  static constexpr Usage kUsage{"sweep", kMaster, kSlow,
                                "Read every port and table again, and mend what differs.", "sweep"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Reroute {
  static constexpr Usage kUsage{"reroute", kMaster, kSlow, "Choose every route afresh.", "reroute"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Reload {
  static constexpr Usage kUsage{"reload", kNothing, kSlow,
                                "Read the configuration again; a bad one changes nothing.", "reload"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Trace {
  static constexpr Usage kUsage{"trace", kNothing, kQuick,
                                "Start, stop or show a trace of the MADs, for Wireshark.",
                                "trace start /var/log/ibsmd/trace.pcap"};
  Text action;
  Path file;
  bool keys = false;
  Number megabytes;

  void parameters(auto add) {
    add(action, "action", "start or stop.");
    add(file, "file", "The pcap file to write.");
    add(keys, "--keys", "Leave the keys in it.");
    add(megabytes, "--megabytes", "The size at which it ends. Default: 100.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Priority {
  static constexpr Usage kUsage{"priority", kRole, kSlow, "Show or set this SM's priority.", "priority 14"};
  Text priority;

  void parameters(auto add) { add(priority, "priority", "0 to 15; the highest is master."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Handover {
  static constexpr Usage kUsage{"handover", kMaster, kSlow,
                                "Make a standby the master, changing priorities so that it stays so.",
                                "handover sm2"};
  Text standby;

  void parameters(auto add) {
    add(standby, "standby", "Its node. Default: the standby of the highest rank.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct LogLevel {
  static constexpr Usage kUsage{"log-level", kNothing, kQuick, "Show or set how much is logged.",
                                "log-level debug"};
  Text level;

  void parameters(auto add) { add(level, "level", "error, warning, info or debug."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

}  // namespace ibsmd::control::command
