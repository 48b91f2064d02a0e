#pragma once

#include <set>

#include "sm/wiring/wiring.hpp"

namespace ibsmd::control {

// A fabric as Slurm sees it: a tree in which each server hangs from one switch. That stands for all the
// leaves that the server's adapters lead to, and each switch above it for all that join its children.
struct SlurmTree {
  struct Switch {
    std::string name;
    std::vector<std::string> servers;  // or else
    std::vector<std::string> children;
  };

  // `levels` is as tree_levels() gives it. `leaves_by_server` has indexes of the wiring's nodes.
  static SlurmTree of(const sm::Wiring& wiring, const std::map<Guid, int>& levels,
                      const std::map<std::string, std::set<std::uint32_t>>& leaves_by_server);

  // Children come before their parent, and neighbours stand together.
  std::vector<Switch> switches;
};

// Whether Slurm takes it as one name, and as nothing else.
bool is_slurm_name(std::string_view name);

}  // namespace ibsmd::control
