// The commands that change nothing.
#pragma once

#include "daemon/commands/usage.hpp"

namespace ibsmd::control::command {

inline constexpr std::string_view kMemberHelp = "Only those that this node is in.";

struct Status {
  static constexpr Usage kUsage{"status", kNothing, kQuick,
                                "Say whether the fabric is well, and who manages it.", "status --json"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Problems {
  static constexpr Usage kUsage{"problems", kNothing, kQuick, "List what is wrong now, and what to do.",
                                "problems"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Events {
  static constexpr Usage kUsage{"events", kNothing, kQuick, "List what has happened, the oldest first.",
                                "events --node leaf1 --since 2h"};
  bool follow = false;
  Number last;
  Text node;
  Text since;
  Text until;
  Number after;  // the reply waits a while for events beyond this id: a follower asks again and again

  void parameters(auto add) {
    add(follow, "--follow", "Go on printing events as they happen.");
    add(last, "--last", "Only this many of the newest.");
    add(node, "--node", "Only those of this switch, adapter or server.");
    add(since, "--since", "Only from then on: 30m, 2h or 7d ago, or '2026-01-31 14:00' in UTC.");
    add(until, "--until", "Only up to then.");
    add(after, "after", kNotForPeople);
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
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
  static std::string render(const Json& result);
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
  static std::string render(const Json& result);
};

struct Ports {
  static constexpr Usage kUsage{"ports", kView, kQuick,
                                "List ports, with their counters, and why any is not Active.", "ports leaf1"};
  Text node;
  bool hosts = false;
  bool problems = false;

  void parameters(auto add) {
    add(node, "node", "Only the ports of this switch, adapter or server.");
    add(hosts, "--hosts", "Only those of hosts.");
    add(problems, "--problems",
        "Only those that have errors, are congested, or should be Active and are not.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Top {
  static constexpr Usage kUsage{
      "top", kView, kQuick, "List the busiest and the most congested links, as measured.", "top --count 20"};
  Number count;

  void parameters(auto add) { add(count, "--count", "How many of each. Default: 10."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Diagnose {
  static constexpr Usage kUsage{"diagnose", kView, kSlow, "List what may slow a job down, the worst first.",
                                "diagnose 'gpu[01-32]'"};
  std::string hosts;

  void parameters(auto add) { add(hosts, "hosts", "The job's servers, as Slurm lists them."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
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
  static std::string render(const Json& result);
};

struct TenantList {
  static constexpr Usage kUsage{"tenant list", kNothing, kQuick, "List the tenants, or the members of one.",
                                "tenant list red"};
  Text tenant;
  bool members = false;

  void parameters(auto add) {
    add(tenant, "tenant", "Its name or P_Key.");
    add(members, "--members", "The members of each, too.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct VirtualPorts {
  static constexpr Usage kUsage{"virtual-ports", kView, kQuick,
                                "List the ports of SR-IOV virtual functions (experimental).",
                                "virtual-ports gpu01"};
  Text node;

  void parameters(auto add) { add(node, "node", "Only those of this adapter or server."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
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
  static std::string render(const Json& result);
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
  static std::string render(const Json& result);
};

struct Topology {
  static constexpr Usage kUsage{"topology", kView, kQuick,
                                "Print a dump that ibsim and ibsmd --simulate read.",
                                "topology > fabric.topo"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Map {
  static constexpr Usage kUsage{"map", kView, kSlow, "Print a map of the fabric, as one HTML file.",
                                "map > fabric.html"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct CablingCheck {
  static constexpr Usage kUsage{"cabling check", kView, kSlow,
                                "Compare the fabric with a plan, or else with what it has been.",
                                "cabling check plan.csv"};
  Upload plan;

  void parameters(auto add) {
    add(plan, "plan", "A topology dump, an ibutils .topo file or a CSV. Default: the setting cabling.plan.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct ExportSlurm {
  static constexpr Usage kUsage{"export slurm", kView, kQuick, "Print the fabric as Slurm's topology.conf.",
                                "export slurm > topology.conf"};
  Text hosts;
  bool block = false;
  bool yaml = false;

  void parameters(auto add) {
    add(hosts, "hosts", "Only these servers, as Slurm lists them.");
    add(block, "--block", "Blocks, in place of a tree.");
    add(yaml, "--yaml", "As topology.yaml.");
  }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct ExportOpenSmDumps {
  static constexpr Usage kUsage{"export opensm-dumps", kRoutes, kSlow,
                                "Write opensm-subnet.lst, opensm.fdbs and opensm.mcfdbs.",
                                "export opensm-dumps dumps"};
  Path folder;

  void parameters(auto add) { add(folder, "folder", "Default: the current one."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Bundle {
  static constexpr Usage kUsage{"bundle", kNothing, kSlow,
                                "Write an archive for a bug report. It holds no key.",
                                "bundle report.tar.gz"};
  Path file;

  void parameters(auto add) { add(file, "file", "Default: ibsmd-bundle-TIME.tar.gz."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct WhatIf {
  static constexpr Usage kUsage{"what-if", kRoutes, kSlow,
                                "Predict what the loss of a cable or switch would do. It changes nothing.",
                                "what-if spine1"};
  std::string target;

  void parameters(auto add) { add(target, "target", kTargetHelp); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Settings {
  static constexpr Usage kUsage{"settings", kNothing, kQuick,
                                "Print the subnet's settings that are in force, as YAML.", "settings"};
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

struct Plan {
  static constexpr Usage kUsage{
      "plan", kNothing, kSlow,
      "Show what a takeover, or on the master a reload, would write. It changes nothing.",
      "plan /etc/ibsmd/new.yaml"};
  Path file;

  void parameters(auto add) { add(file, "file", "A configuration file to use in place of ibsmd's own."); }
  Running run(Controller& controller) const;
  static std::string render(const Json& result);
};

}  // namespace ibsmd::control::command
