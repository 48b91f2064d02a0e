#pragma once

// What --simulate makes of a topology file.

#include <filesystem>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "vendor/topology/topology.hpp"

namespace ibsmd::daemon {

struct Simulation {
  sim::Topology topology;
  sim::PortRef manager;  // the port that the daemon manages from
  std::vector<std::string> warnings;
};

// Throws an exception that names the cause, if the file is not a topology or lacks the chosen port.
Simulation load_simulation(const std::filesystem::path& file, const config::PortChoice& choice);

}  // namespace ibsmd::daemon
