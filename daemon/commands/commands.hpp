// Every command, as a typed request. ibsmctl makes its command line from these, and the daemon runs them.
#pragma once

#include <array>
#include <tuple>

#include "daemon/commands/actions.hpp"
#include "daemon/commands/practice.hpp"
#include "daemon/commands/queries.hpp"
#include "daemon/commands/tenants.hpp"

namespace ibsmd::control::command {

// The table of commands, in the order of ibsmctl's help.
using Queries = std::tuple<Status, Problems, Events, Nodes, Links, Ports, VirtualPorts, Top, Diagnose,
                           Partitions, TenantList, Groups, Route, Topology, Map, CablingCheck, ExportSlurm,
                           ExportOpenSmDumps, Bundle, WhatIf, Settings, Plan>;
using Actions = std::tuple<TenantCreate, TenantAdd, TenantRemove, TenantMove, TenantSet, TenantDelete, Drain,
                           Undrain, CablingAccept, Sweep, Reroute, Reload, Trace, Priority, Handover,
                           LogLevel, SimulatePull, SimulateRestore, SimulateErrors, SimulateTraffic>;
using All = decltype(std::tuple_cat(Queries(), Actions()));

// The first words of the commands that have two, each with its summary.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kFamilies{{
    {"cabling", "Check the cabling, or accept it as it is."},
    {"export", "Describe the fabric for another program."},
    {"tenant", "Make, fill and list tenants: sets of hosts that are kept apart."},
    {"simulate", "Damage the fabric of ibsmd --simulate, for practice."},
}};

// Calls `visit` with each, its parameters not yet given.
template <class Table = All>
void for_each(auto visit) {
  std::apply([&]<class... Each>(const Each&... /*table*/) { (visit(Each()), ...); }, Table());
}

}  // namespace ibsmd::control::command
