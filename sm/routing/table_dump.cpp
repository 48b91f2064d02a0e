#include "sm/routing/table_dump.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include <fmt/core.h>

namespace ibsmd::routing {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text.remove_prefix(word.size());
  return word;
}

// A dump may have been copied from a terminal or a web page.
std::string plain_line(std::string_view line) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::string plain;
  while (!line.empty()) {
    std::size_t taken = 1;
    if (line.starts_with("\x1B[")) {
      taken += std::min(line.find_first_not_of("0123456789;?", 2), line.size() - 1);
    } else if (line.starts_with(kNoBreakSpace)) {
      plain += ' ';
      taken = kNoBreakSpace.size();
    } else {
      plain += line.front();
    }
    line.remove_prefix(taken);
  }
  return plain;
}

bool is_hexadecimal(std::string_view word) { return word.starts_with("0x") || word.starts_with("0X"); }

std::optional<std::uint64_t> number_in(std::string_view word) {
  const int base = is_hexadecimal(word) ? 16 : 10;
  word = word.substr(0, word.find_first_of(":#")).substr(base == 16 ? 2 : 0);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base);
  if (error != std::errc() || end != word.end()) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> number_after(std::string_view label, std::string_view text) {
  while (!text.empty()) {
    if (take_word(text) == label) return number_in(take_word(text));
  }
  return std::nullopt;
}

}  // namespace

void TableDumpParser::feed(std::string_view piece) {
  while (!piece.empty()) {
    const auto* const end =
        std::ranges::find_if(piece, [](char letter) { return letter == '\n' || letter == '\r'; });
    line_.append(piece.begin(), end);
    if (line_.size() > kLongestLine)
      fail(fmt::format("it is longer than the limit of {} bytes; check the path", kLongestLine));
    if (end == piece.end()) return;
    const bool completes_break =
        std::exchange(follows_carriage_return_, *end == '\r') && *end == '\n' && line_.empty();
    piece = {end + 1, piece.end()};
    if (completes_break) continue;
    read_line();
    line_.clear();
    ++line_number_;
  }
}

TableDump TableDumpParser::finish() {
  read_line();
  if (dump_.switches.empty())
    throw BadTableDump("no tables: each starts with a line 'Unicast lids ... guid 0x...', in ASCII or UTF-8");
  return std::move(dump_);
}

void TableDumpParser::fail(std::string_view cause) const {
  throw BadTableDump(fmt::format("line {}: {}", line_number_, cause));
}

void TableDumpParser::read_line() {
  if (line_.find('\x1B') != line_.npos || line_.find('\xC2') != line_.npos) line_ = plain_line(line_);
  std::string_view line = line_;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  const std::string_view first = take_word(line);
  if (is_hexadecimal(first)) return read_entry(first, line);
  if (++other_lines_ > kMostOtherLines)
    fail(fmt::format("more than the limit of {} lines are not entries; check the path", kMostOtherLines));
  if (first == "Unicast") return read_heading(line);
  const bool is_column_title = first == "Lid" || first == "Port";
  if (first.empty() || first.starts_with('#') || is_column_title || line.find("lids dumped") != line.npos)
    return;
  if (stray_lines_.count++ == 0) stray_lines_.first_line = line_number_;
}

void TableDumpParser::read_heading(std::string_view rest) {
  const std::optional<std::uint64_t> guid = number_after("guid", rest);
  if (!guid) fail("the heading lacks the switch's 'guid 0x...'");
  if (!seen_.insert(*guid).second) fail(fmt::format("a second table for switch {}", Guid(*guid)));
  dump_.switches.push_back({Guid(*guid)});
}

void TableDumpParser::read_entry(std::string_view lid_word, std::string_view rest) {
  if (dump_.switches.empty()) fail("an entry before the first 'Unicast lids ...' heading");
  const std::optional<std::uint64_t> lid = number_in(lid_word);
  if (!lid || *lid > kLastUnicastLid.value) fail("the LID must be a number up to 0xbfff");
  const std::optional<std::uint64_t> port = number_in(take_word(rest));
  if (!port || *port > kNoRoute) fail("the port must be a number up to 255");

  Table& ports = dump_.switches.back().ports;
  if (*lid >= ports.size()) {
    entries_ += *lid + 1 - ports.size();
    if (entries_ > kMostEntries) fail(fmt::format("the tables pass the limit of {} entries", kMostEntries));
    ports.resize(*lid + 1, kNoRoute);
  }
  // With a damaged heading skipped, one switch's entries would replace those of the switch before it.
  if (ports[*lid] != kNoRoute && ports[*lid] != *port)
    fail(fmt::format("a second port for LID {:#06x} in one table; is a heading missing above?", *lid));
  ports[*lid] = static_cast<PortNumber>(*port);
  if (*lid >= dump_.owners.size()) dump_.owners.resize(*lid + 1);
  if (dump_.owners[*lid] == Guid()) dump_.owners[*lid] = Guid(number_after("portguid", rest).value_or(0));
}

TableDump parse_table_dump(std::string_view text) {
  TableDumpParser parser;
  parser.feed(text);
  return parser.finish();
}

}  // namespace ibsmd::routing
