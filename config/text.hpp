#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ibsmd::config {

inline constexpr std::size_t kMostLines = 1'000'000;

// Text, whatever saved it: as UTF-8 with no byte order mark, lines that end in "\n", and spaces for no-break
// spaces and for tabs that indent.
std::string plain_text(std::string_view bytes);

// A file's plain text. Throws Error if the file is unreadable, is not text, or passes kMostLines or the usual
// FileLimits.
std::string read_text_file(const std::filesystem::path& file);

// The same, of bytes that have been read.
std::string text_of_file(std::string_view bytes, const std::filesystem::path& file);

// A file that may exist but is out of reach, or a link to nowhere, is not absent: it must be reported.
bool is_absent(const std::filesystem::path& file);

std::string lower_case(std::string_view text);

std::string_view trim(std::string_view text);

// The pieces between any of `separators`, trimmed, but for those that are empty.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// print(item) for each item, between commas.
std::string listed(const auto& items, const auto& print) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + print(item);
  return text;
}

// Without the quotes, if it stands in a pair of them.
std::string_view unquoted(std::string_view text);

// What comes before and after the first of any of `separators`, both trimmed.
std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separators);

struct Line {
  int number = 0;
  std::string_view text;
};

enum class Quotes { kGuardHashes, kMeanNothing };

// The lines that say something, trimmed and without their comments, which start with #.
std::vector<Line> content_lines(std::string_view text, Quotes quotes = Quotes::kGuardHashes);

// How many characters must be inserted, removed or replaced to turn one word into the other.
std::size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace ibsmd::config
