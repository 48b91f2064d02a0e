#include "sm/routing/table_dump.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_set>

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

class Parser {
 public:
  TableDump parse(std::string_view text) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      const std::size_t break_size = text.substr(line.size()).starts_with("\r\n") ? 2 : 1;
      text.remove_prefix(std::min(text.size(), line.size() + break_size));
      ++line_number_;
      read_line(line);
    }
    if (dump_.switches.empty())
      throw BadTableDump("no tables: each starts with a line 'Unicast lids ... guid 0x...'");
    return std::move(dump_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw BadTableDump(fmt::format("line {}: {}", line_number_, cause));
  }

  void read_line(std::string_view line) {
    const std::string_view first = take_word(line);
    const bool is_column_title = first == "Lid" || first == "Port";
    if (first == "Unicast") {
      read_heading(line);
    } else if (is_hexadecimal(first)) {
      read_entry(first, line);
    } else if (!first.empty() && !first.starts_with('#') && !is_column_title &&
               line.find("lids dumped") == std::string_view::npos) {
      fail("expected 'Unicast lids ...', or a LID and a port such as '0x0001 003'");
    }
  }

  void read_heading(std::string_view rest) {
    const std::optional<std::uint64_t> guid = number_after("guid", rest);
    if (!guid) fail("the heading lacks the switch's 'guid 0x...'");
    if (!seen_.insert(*guid).second) fail(fmt::format("a second table for switch {}", Guid(*guid)));
    dump_.switches.push_back({Guid(*guid)});
  }

  void read_entry(std::string_view lid_word, std::string_view rest) {
    if (dump_.switches.empty()) fail("an entry before the first 'Unicast lids ...' heading");
    const std::optional<std::uint64_t> lid = number_in(lid_word);
    if (!lid || *lid > kLastUnicastLid.value) fail("the LID must be a number up to 0xbfff");
    const std::optional<std::uint64_t> port = number_in(take_word(rest));
    if (!port || *port > kNoRoute) fail("the port must be a number up to 255");

    Table& ports = dump_.switches.back().ports;
    if (*lid >= ports.size()) ports.resize(*lid + 1, kNoRoute);
    ports[*lid] = static_cast<PortNumber>(*port);
    if (*lid >= dump_.owners.size()) dump_.owners.resize(*lid + 1);
    if (dump_.owners[*lid] == Guid()) dump_.owners[*lid] = Guid(number_after("portguid", rest).value_or(0));
  }

  TableDump dump_;
  std::unordered_set<std::uint64_t> seen_;
  std::size_t line_number_ = 0;
};

}  // namespace

TableDump parse_table_dump(std::string_view text) { return Parser().parse(text); }

}  // namespace ibsmd::routing
