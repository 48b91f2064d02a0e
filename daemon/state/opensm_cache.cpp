#include "daemon/state/opensm_cache.hpp"

#include <charconv>
#include <set>
#include <sstream>

namespace ibsmd::daemon {
namespace {

std::optional<std::uint64_t> parse_hex_word(std::string_view word) {
  if (!word.starts_with("0x") && !word.starts_with("0X")) return std::nullopt;
  std::uint64_t value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data() + 2, end, value, 16);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

// Gives each line of `count` numbers to `accept`. Returns the other lines, and those that it refuses.
std::vector<std::size_t> read_rows(std::string_view text, std::size_t count,
                                   const std::function<bool(const std::vector<std::uint64_t>&)>& accept) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::size_t> bad_lines;
  std::istringstream lines{std::string(text)};
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream words(line.substr(0, line.find('#')));
    std::vector<std::uint64_t> row;
    bool is_numeric = true;
    for (std::string word; words >> word;) {
      const auto value = parse_hex_word(word);
      is_numeric &= value.has_value();
      row.push_back(value.value_or(0));
    }
    if (!row.empty() && (!is_numeric || row.size() != count || !accept(row))) bad_lines.push_back(number);
  }
  return bad_lines;
}

}  // namespace

Imported<sm::LidBook> parse_guid2lid(std::string_view text) {
  Imported<sm::LidBook> result;
  std::set<std::uint64_t> taken;
  result.bad_lines = read_rows(text, 3, [&](const std::vector<std::uint64_t>& row) {
    const bool is_valid = row[0] != 0 && row[1] != 0 && row[1] <= row[2] && row[2] <= kLastUnicastLid.value;
    return is_valid && taken.insert(row[1]).second &&
           result.contents.emplace(Guid(row[0]), lid_at(row[1])).second;
  });
  return result;
}

Imported<std::vector<Key>> parse_guid2mkey(std::string_view text) {
  Imported<std::vector<Key>> result;
  std::map<Key, std::size_t> ports;
  result.bad_lines = read_rows(text, 2, [&](const std::vector<std::uint64_t>& row) {
    if (row[1] != 0 && ports[Key(row[1])]++ == 0) result.contents.emplace_back(row[1]);
    return true;
  });
  std::ranges::stable_sort(result.contents, std::greater(), [&](Key key) { return ports[key]; });
  return result;
}

}  // namespace ibsmd::daemon
