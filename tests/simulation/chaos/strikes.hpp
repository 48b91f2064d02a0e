#pragma once

#include <span>

#include "tests/simulation/chaos/site.hpp"

namespace ibsmd::chaos {

// One kind of thing that goes wrong, or that an administrator or a host does.
struct Strike {
  std::string_view name;
  void (*act)(Site& site);
};

std::span<const Strike> strikes();

// Ends every fault, plugs in every cable, and has each SM running.
void heal(Site& site);
// As the manual says: a Set that went astray may have given a port another's own key.
void restart_ports_with_anothers_key(Site& site);
void reload_every_sm(Site& site);

}  // namespace ibsmd::chaos
