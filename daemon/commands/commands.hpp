// Every command, as a typed request. ibsmctl makes its command line from these, and the daemon runs them.
#pragma once

#include <tuple>

#include "daemon/commands/usage.hpp"

namespace ibsmd::control::command {

using enum Needs;
using enum Pace;

inline constexpr std::string_view kTargetHelp = "A switch, or a cable by either end: 'leaf1[6]'.";
inline constexpr std::string_view kMemberHelp = "Only those that this node is in.";

struct Status {
  static constexpr Usage kUsage{"status", kNothing, kQuick,
                                "Say whether the fabric is well, and who manages it.", "status --json"};
  Running run(Controller& controller) const;
};

struct Problems {
  static constexpr Usage kUsage{"problems", kNothing, kQuick, "List what is wrong now, and what to do.",
                                "problems"};
  Running run(Controller& controller) const;
};

struct Events {
  static constexpr Usage kUsage{"events", kNothing, kQuick, "List what has happened, the oldest first.",
                                "events --last 20 --follow"};
  bool follow = false;
  Number last;
  Number after;  // the reply waits a while for events beyond this id: a follower asks again and again

  void parameters(auto add) {
    add(follow, "--follow", "Go on printing events as they happen.");
    add(last, "--last", "Only this many of the newest.");
    add(after, "after", kNotForPeople);
  }
  Running run(Controller& controller) const;
};

struct Nodes {
  static constexpr Usage kUsage{"nodes", kView, kQuick, "List switches and hosts.", "nodes --switches leaf"};
  Text filter;
  bool switches = false;
  bool hosts = false;

  void parameters(auto add) {
    add(filter, "filter", "Part of a name, or a GUID or LID.");
    add(switches, "--switches", "Only switches.");
    add(hosts, "--hosts", "All but switches.");
  }
  Running run(Controller& controller) const;
};

struct Links {
  static constexpr Usage kUsage{"links", kView, kSlow, "List cables, with their speed, state and load.",
                                "links leaf1 --trunks"};
  Text node;
  bool trunks = false;
  bool problems = false;

  void parameters(auto add) {
    add(node, "node", "Only the cables of this node.");
    add(trunks, "--trunks", "Only those between switches.");
    add(problems, "--problems", "Only those that have a problem or are not active.");
  }
  Running run(Controller& controller) const;
};

struct Partitions {
  static constexpr Usage kUsage{"partitions", kView, kQuick, "List partitions, or the members of one.",
                                "partitions --node h3"};
  Text partition;
  Text node;

  void parameters(auto add) {
    add(partition, "partition", "Its name or P_Key.");
    add(node, "--node", kMemberHelp);
  }
  Running run(Controller& controller) const;
};

struct Groups {
  static constexpr Usage kUsage{"groups", kRoutes, kQuick, "List multicast groups, or the members of one.",
                                "groups 0xc000"};
  Text mlid;
  Text node;

  void parameters(auto add) {
    add(mlid, "mlid", "Its multicast LID.");
    add(node, "--node", kMemberHelp);
  }
  Running run(Controller& controller) const;
};

struct Route {
  static constexpr Usage kUsage{"route", kView, kQuick, "Show each hop from one node to another.",
                                "route h0 h31"};
  std::string from;
  std::string to;

  void parameters(auto add) {
    add(from, "from", "A node.");
    add(to, "to", "A node.");
  }
  Running run(Controller& controller) const;
};

struct Topology {
  static constexpr Usage kUsage{"topology", kView, kQuick,
                                "Print a dump that ibsim and ibsmd --simulate read.",
                                "topology > fabric.topo"};
  Running run(Controller& controller) const;
};

struct Map {
  static constexpr Usage kUsage{"map", kView, kSlow, "Print a map of the fabric, as one HTML file.",
                                "map > fabric.html"};
  Running run(Controller& controller) const;
};

struct WhatIf {
  static constexpr Usage kUsage{"what-if", kRoutes, kSlow,
                                "Predict what the loss of a cable or switch would do. It changes nothing.",
                                "what-if spine1"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
};

struct Drain {
  static constexpr Usage kUsage{
      "drain", kRoutes, kSlow, "Move all traffic off a cable or switch, before service.", "drain 'leaf1[6]'"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
};

struct Undrain {
  static constexpr Usage kUsage{"undrain", kRoutes, kSlow, "Let traffic return to a cable or switch.",
                                "undrain 'leaf1[6]'"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
};

struct Sweep {
  static constexpr Usage kUsage{"sweep", kMaster, kSlow,
                                "Read every port and table again, and mend what differs.", "sweep"};
  Running run(Controller& controller) const;
};

struct Reroute {
  static constexpr Usage kUsage{"reroute", kMaster, kSlow, "Choose every route afresh.", "reroute"};
  Running run(Controller& controller) const;
};

struct Reload {
  static constexpr Usage kUsage{"reload", kNothing, kSlow,
                                "Read the configuration again; a bad one changes nothing.", "reload"};
  Running run(Controller& controller) const;
};

struct Settings {
  static constexpr Usage kUsage{"settings", kNothing, kQuick,
                                "Print the subnet's settings that are in force, as YAML.", "settings"};
  Running run(Controller& controller) const;
};

struct Plan {
  static constexpr Usage kUsage{
      "plan", kNothing, kSlow,
      "Show what a takeover, or on the master a reload, would write. It changes nothing.",
      "plan /etc/ibsmd/new.yaml"};
  Path file;

  void parameters(auto add) { add(file, "file", "A configuration file to use in place of ibsmd's own."); }
  Running run(Controller& controller) const;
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
};

struct Priority {
  static constexpr Usage kUsage{"priority", kRole, kSlow, "Show or set this SM's priority.", "priority 14"};
  Text priority;

  void parameters(auto add) { add(priority, "priority", "0 to 15; the highest is master."); }
  Running run(Controller& controller) const;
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
};

struct LogLevel {
  static constexpr Usage kUsage{"log-level", kNothing, kQuick, "Show or set how much is logged.",
                                "log-level debug"};
  Text level;

  void parameters(auto add) { add(level, "level", "error, warning, info or debug."); }
  Running run(Controller& controller) const;
};

// The table of commands, in the order of ibsmctl's help.
using All =
    std::tuple<Status, Problems, Events, Nodes, Links, Partitions, Groups, Route, Topology, Map, WhatIf,
               Drain, Undrain, Sweep, Reroute, Reload, Settings, Plan, Trace, Priority, Handover, LogLevel>;

// Calls `visit` with each, its parameters not yet given.
void for_each(auto visit) {
  std::apply([&]<class... Each>(const Each&... /*table*/) { (visit(Each()), ...); }, All());
}

}  // namespace ibsmd::control::command
