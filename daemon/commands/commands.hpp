// Every command, as a typed request. ibsmctl makes its command line from these, and the daemon runs them.
#pragma once

#include <array>
#include <tuple>

#include "daemon/commands/actions.hpp"
#include "daemon/commands/practice.hpp"
#include "daemon/commands/queries.hpp"

namespace ibsmd::control::command {

// The table of commands, in the order of ibsmctl's help.
using All = std::tuple<Status, Problems, Events, Nodes, Links, Ports, Top, Diagnose, Partitions, Groups,
                       Route, Topology, Map, CablingCheck, ExportSlurm, Bundle, WhatIf, Settings, Plan, Drain,
                       Undrain, CablingAccept, Sweep, Reroute, Reload, Trace, Priority, Handover, LogLevel,
                       SimulatePull, SimulateRestore, SimulateErrors, SimulateTraffic>;

// The first words of the commands that have two, each with its summary.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kFamilies{{
    {"cabling", "Check the cabling, or accept it as it is."},
    {"export", "Print the fabric for another program."},
    {"simulate", "Damage the fabric of ibsmd --simulate, for practice."},
}};

// Calls `visit` with each, its parameters not yet given.
void for_each(auto visit) {
  std::apply([&]<class... Each>(const Each&... /*table*/) { (visit(Each()), ...); }, All());
}

}  // namespace ibsmd::control::command
