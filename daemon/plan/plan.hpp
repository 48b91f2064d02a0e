#pragma once

#include <string>
#include <vector>

#include "daemon/plan/rehearsal_port.hpp"
#include "sm/subnet/view.hpp"

namespace ibsmd::daemon {

// What a takeover or a reload would write. Each `cause` is the key of a setting, or else a few words.
struct Plan {
  struct Port {
    std::string name;
    Guid guid;
    std::string cause;
  };
  struct LidChange : Port {
    Lid before;
    Lid after;
  };
  struct PKeyChange : Port {
    sm::PKeyTable before;
    sm::PKeyTable after;
  };
  struct Count {
    std::string what;
    std::size_t count = 0;
    std::string cause;
  };

  std::vector<LidChange> lids;
  std::vector<PKeyChange> pkeys;
  std::vector<Port> restarts;
  std::vector<Count> port_settings;  // ports, by field
  std::vector<Count> table_blocks;   // by table
  std::size_t adaptive_switches = 0;
  std::vector<std::string> problems;  // that would remain
};

// How a rehearsal went.
struct Rehearsed {
  sm::Subnet before;
  sm::Subnet after;
  RehearsedSets sets;
  bool has_written_partitions = false;
  bool renumbers = false;
  bool has_new_routing = false;  // the routing settings ask for other routes
  std::size_t adaptive_switches = 0;
  std::vector<std::string> problems;
};

// It compares every port, so it is for jobs.
Plan plan_of(const Rehearsed& rehearsed);

}  // namespace ibsmd::daemon
