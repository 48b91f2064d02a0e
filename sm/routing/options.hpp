#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sm/routing/table_dump.hpp"

namespace ibsmd::routing {

struct Options {
  // Tried in turn, and then `auto`, unless one of the names is "no_fallback".
  std::vector<std::string> engines;
  std::vector<Guid> roots;          // the top switches, for updn and ftree
  std::vector<Guid> order;          // the ports to route first
  bool allow_credit_loops = false;  // from an engine chosen by name; never from auto
  std::uint8_t max_vls = 1;         // that dfsssp, lash and nue may use
  // For the `file` engine. Compared by address, so keep the pointer while the file stays the same.
  std::shared_ptr<const TableDump> file;
  // The subnet manager's LID. Tables from a file or another manager must join it to every other LID.
  Lid manager;

  friend bool operator==(const Options&, const Options&) = default;
};

}  // namespace ibsmd::routing
