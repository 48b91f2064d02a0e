#include "config/mistake.hpp"

#include <utility>

#include <fmt/core.h>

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

}  // namespace

std::string Mistake::text() const {
  return line == 0 ? fmt::format("{}: {}", source, message) : fmt::format("{}:{}: {}", source, line, message);
}

Error::Error(Mistakes mistakes) : std::runtime_error(lines_of(mistakes)), mistakes_(std::move(mistakes)) {}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown;
  // Escapes also expose characters that only look like ASCII.
  for (const unsigned char byte : text.substr(0, kLongest)) {
    shown += byte >= ' ' && byte <= '~' ? fmt::format("{:c}", byte) : fmt::format("\\x{:02x}", byte);
  }
  return fmt::format("'{}{}'", shown, text.size() > kLongest ? "..." : "");
}

}  // namespace ibsmd::config
