#pragma once

#include <string>
#include <vector>

#include "vendor/wire/types.hpp"

namespace ibsmd::config {

struct GuidRange {
  Guid first;
  Guid last;

  friend bool operator==(const GuidRange&, const GuidRange&) = default;
};

// Names endports. One is selected if anything here matches it.
struct PortSelector {
  bool adapters = false;
  bool switches = false;
  bool routers = false;
  bool self = false;  // the SM's own port
  std::vector<Guid> guids;
  std::vector<GuidRange> guid_ranges;
  // Shell patterns for node descriptions; each may end in "/P1" to name one port.
  std::vector<std::string> descriptions;

  friend bool operator==(const PortSelector&, const PortSelector&) = default;
};

}  // namespace ibsmd::config
