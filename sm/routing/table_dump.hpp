#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_set>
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

// Takes a dump in pieces, cut anywhere. Throws BadTableDump.
class TableDumpParser {
 public:
  static constexpr std::size_t kLongestLine = 65'536;
  static constexpr std::size_t kMostOtherLines = 1'000'000;  // that are not entries
  static constexpr std::size_t kMostEntries = 200'000'000;   // in all tables, up to the highest LID of each

  // Lines that are no part of a table, such as a tool's errors and a shell's prompts. They are skipped.
  struct StrayLines {
    std::size_t count = 0;
    std::size_t first_line = 0;
  };

  void feed(std::string_view piece);
  TableDump finish();
  StrayLines stray_lines() const { return stray_lines_; }

 private:
  [[noreturn]] void fail(std::string_view cause) const;
  void read_line();
  void read_heading(std::string_view rest);
  void read_entry(std::string_view lid_word, std::string_view rest);

  TableDump dump_;
  std::unordered_set<std::uint64_t> seen_;
  std::string line_;  // as far as it has come
  bool follows_carriage_return_ = false;
  std::size_t line_number_ = 1;
  std::size_t other_lines_ = 0;
  std::size_t entries_ = 0;
  StrayLines stray_lines_;
};

TableDump parse_table_dump(std::string_view text);

}  // namespace ibsmd::routing
