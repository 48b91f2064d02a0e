#include "daemon/ha/state/opensm_cache.hpp"

#include <set>

#include "config/text.hpp"
#include "config/values.hpp"

namespace ibsmd::daemon {
namespace {

// Empty unless every word is a number. A port's number follows its GUID in decimal, after a colon.
std::vector<std::uint64_t> numbers_in(std::string_view line) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view word : config::split(line, " \t")) {
    const auto [guid, port] = config::cut(word, word.starts_with("0x") ? ":" : "");
    const auto number = config::Hex64::parse(guid, config::Spelling::kNative);
    const auto port_number = config::Number{0, kNoRoute}.parse(port, config::Spelling::kNative);
    if (!number || (!port.empty() && !port_number)) return {};
    numbers.push_back(*number);
    if (port_number) numbers.push_back(*port_number);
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

Imported<PortKeys> parse_guid2mkey(std::string_view text) {
  Imported<PortKeys> result;
  result.bad_lines = read_rows(text, 2, [&](const std::vector<std::uint64_t>& row) {
    return row[1] == 0 || result.contents.emplace(Guid(row[0]), Key(row[1])).second;
  });
  return result;
}

Imported<Neighbours> parse_neighbors(std::string_view text) {
  Imported<Neighbours> result;
  result.bad_lines = read_rows(text, 4, [&](const std::vector<std::uint64_t>& row) {
    const sm::KeyHolder near{Guid(row[0]), static_cast<PortNumber>(row[1])};
    return row[1] != 0 && row[1] < kNoRoute && result.contents.emplace(near, Guid(row[2])).second;
  });
  return result;
}

sm::KnownMKeys sort_imported_keys(const PortKeys& keys, const Neighbours& neighbours) {
  sm::KnownMKeys known;
  std::map<Key, std::size_t> holders;
  for (const auto& [port, key] : keys) {
    if (holders[key]++ == 0) known.shared.push_back(key);
  }
  std::ranges::stable_sort(known.shared, std::greater(), [&](Key key) { return holders[key]; });
  // One place is left for the configured key.
  if (constexpr std::size_t kMostShared = sm::KnownMKeys::kMostInList - 1;
      known.shared.size() > kMostShared) {
    known.shared.resize(kMostShared);
    std::erase_if(known.shared, [&](Key key) { return holders[key] == 1; });
  }
  for (const auto& [port, key] : keys) {
    if (std::ranges::count(known.shared, key) == 0) known.imported[{port}] = key;
  }
  for (const auto& [near, far] : neighbours) {
    if (const auto own = known.imported.find({far}); own != known.imported.end())
      known.imported[near] = own->second;
  }
  return known;
}

}  // namespace ibsmd::daemon
