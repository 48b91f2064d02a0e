#include "config/text.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "config/file.hpp"
#include "config/mistake.hpp"
#include "vendor/text/encoding.hpp"

namespace ibsmd::config {
namespace {

std::string with_plain_lines(std::string_view text) {
  constexpr std::size_t kTabWidth = 8;
  std::string plain;
  std::size_t line_start = 0;
  bool in_indent = true;
  char previous = 0;
  for (const char character : text) {
    if (std::exchange(previous, character) == '\r' && character == '\n') continue;
    if (character == '\r' || character == '\n') {
      plain += '\n';
      line_start = plain.size();
      in_indent = true;
    } else if (character == '\t' && in_indent) {
      plain.append(kTabWidth - (plain.size() - line_start) % kTabWidth, ' ');
    } else {
      plain += character;
      in_indent = in_indent && character == ' ';
    }
  }
  return plain;
}

}  // namespace

std::string plain_text(std::string_view bytes) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // comes with text pasted from a web page
  return with_plain_lines(boost::replace_all_copy(text::as_utf8(bytes), kNoBreakSpace, " "));
}

std::string read_text_file(const std::filesystem::path& file) { return text_of_file(read_bytes(file), file); }

std::string text_of_file(std::string_view bytes, const std::filesystem::path& file) {
  std::string text = plain_text(bytes);
  if (constexpr std::size_t kMost = FileLimits{}.mebibytes; text.size() > kMost << 20)
    throw Error(file, 0,
                fmt::format("as plain text, is larger than the limit of {} MiB; check the path", kMost));
  if (static_cast<std::size_t>(std::ranges::count(text, '\n')) > kMostLines)
    throw Error(file, 0, fmt::format("has more than the limit of {} lines; check the path", kMostLines));
  const auto control = std::ranges::find_if(text, [](unsigned char character) {
    return character < ' ' && character != '\t' && character != '\n';
  });
  if (control == text.end()) return text;
  throw Error(file, 1 + static_cast<int>(std::count(text.begin(), control, '\n')),
              fmt::format("holds the control character {}; save the file as plain UTF-8 text",
                          excerpt({control, control + 1})));
}

bool is_absent(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::symlink_status(file, ignored).type() == std::filesystem::file_type::not_found;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower)
    character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.size(), text.find_first_of(separators, start));
    if (const auto piece = trim(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

std::string_view unquoted(std::string_view text) {
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separators) {
  const std::size_t at = text.find_first_of(separators);
  if (at == std::string_view::npos) return {trim(text), {}};
  return {trim(text.substr(0, at)), trim(text.substr(at + 1))};
}

std::vector<Line> content_lines(std::string_view text, Quotes quotes) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    std::size_t end = 0;
    for (bool quoted = false; end < line.size() && (quoted || line[end] != '#'); ++end) {
      if (line[end] == '"' && quotes == Quotes::kGuardHashes) quoted = !quoted;
    }
    if (const auto content = trim(line.substr(0, end)); !content.empty()) lines.push_back({number, content});
  }
  return lines;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  // Entry n is the distance from what has been read of `from` to the first n characters of `to`.
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char character : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t n = 1; n < row.size(); ++n) {
      const std::size_t replaced = diagonal + (character == to[n - 1] ? 0 : 1);
      diagonal = std::exchange(row[n], std::min({replaced, row[n] + 1, row[n - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace ibsmd::config
