#include "config/mistake.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "config/text.hpp"
#include "vendor/text/encoding.hpp"

namespace ibsmd::config {
namespace {

std::string lines_of(const Mistakes& mistakes) {
  std::string lines;
  for (const Mistake& mistake : mistakes) {
    if (!lines.empty()) lines += '\n';
    lines += mistake.text();
  }
  return lines;
}

std::string start_of(std::string_view text, std::size_t length) {
  constexpr std::size_t kLongest = 60;
  length = std::min(length, kLongest);
  const std::string lower = lower_case(text.substr(0, length));
  for (const std::string_view name : {"m_key", "sa_key", "cc_key", "mkey"}) {
    if (const std::size_t at = lower.find(name); at != std::string::npos) {
      length = std::min(length, lower.find_first_not_of("_abcdefghijklmnopqrstuvwxyz", at));
    }
  }
  // Escapes also expose characters that only look like ASCII.
  const std::string shown = text::printable(text.substr(0, length));
  return fmt::format("'{}{}'", shown, text.size() > length ? "..." : "");
}

}  // namespace

std::string Mistake::text() const {
  return line == 0 ? fmt::format("{}: {}", source, message) : fmt::format("{}:{}: {}", source, line, message);
}

Error::Error(Mistakes mistakes) : std::runtime_error(lines_of(mistakes)), mistakes_(std::move(mistakes)) {}

std::string excerpt(std::string_view text) { return start_of(text, text.size()); }

std::string name_excerpt(std::string_view name) {
  // A digit on its own, as in sl2vl, is part of a name.
  const auto* const number = std::ranges::adjacent_find(name, [](unsigned char first, unsigned char second) {
    return std::isdigit(first) != 0 && (std::isxdigit(second) != 0 || std::tolower(second) == 'x');
  });
  return start_of(name, std::min<std::size_t>(number - name.begin(), name.find_first_of(" \t=:")));
}

std::string cannot_be(std::string_view what, std::string_view text, std::string_view expected) {
  return fmt::format("{} cannot be {}; write {}", what, excerpt(text), expected);
}

}  // namespace ibsmd::config
