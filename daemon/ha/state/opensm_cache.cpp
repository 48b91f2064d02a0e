#include "daemon/ha/state/opensm_cache.hpp"

#include <set>

#include "config/text.hpp"
#include "config/values.hpp"

namespace ibsmd::daemon {
namespace {

// Empty unless every word is a number.
std::vector<std::uint64_t> numbers_in(std::string_view line) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view word : config::split(line, " \t")) {
    const auto number = config::Hex64::parse(word, config::Spelling::kNative);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

// Gives each line of `count` numbers to `accept`. Returns the other lines, and those that it refuses.
std::vector<std::size_t> read_rows(std::string_view bytes, std::size_t count,
                                   const std::function<bool(const std::vector<std::uint64_t>&)>& accept) {
  const std::string text = config::plain_text(bytes);
  std::vector<std::size_t> bad_lines;
  for (const config::Line& line : config::content_lines(text)) {
    const std::vector<std::uint64_t> row = numbers_in(line.text);
    if (row.size() != count || !accept(row)) bad_lines.push_back(line.number);
  }
  return bad_lines;
}

}  // namespace

Imported<sm::GuidToLid> parse_guid2lid(std::string_view text) {
  Imported<sm::GuidToLid> result;
  std::set<std::uint64_t> taken;
  result.bad_lines = read_rows(text, 3, [&](const std::vector<std::uint64_t>& row) {
    const bool is_valid = row[0] != 0 && row[1] != 0 && row[1] <= row[2] && row[2] <= kLastUnicastLid.value;
    if (!is_valid || result.contents.contains(Guid(row[0])) || !taken.insert(row[1]).second) return false;
    result.contents.emplace(Guid(row[0]), lid_at(row[1]));
    return true;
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
