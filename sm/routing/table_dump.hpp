#pragma once

#include <stdexcept>
#include <string_view>
#include <vector>

#include "sm/routing/routes.hpp"

namespace ibsmd::routing {

// Forwarding tables as OpenSM's opensm-lfts.dump, or the output of dump_fts or ibroute, lists them.
struct TableDump {
  struct Switch {
    Guid guid;
    Table ports;  // by the LIDs of the day of the dump

    friend bool operator==(const Switch&, const Switch&) = default;
  };

  std::vector<Switch> switches;
  std::vector<Guid> owners;  // by LID: the port that held it, or zero where the dump does not say

  friend bool operator==(const TableDump&, const TableDump&) = default;
};

// Says "line 7: ...".
class BadTableDump : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

TableDump parse_table_dump(std::string_view text);

}  // namespace ibsmd::routing
