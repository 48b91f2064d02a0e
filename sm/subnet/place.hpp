#pragma once

#include "vendor/wire/types.hpp"

namespace ibsmd::sm {

// A port, named so that the name outlives the node's index. Port 0 stands for the whole node.
struct Place {
  Guid node;
  PortNumber port = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

}  // namespace ibsmd::sm
