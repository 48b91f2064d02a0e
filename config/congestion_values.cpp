#include "config/congestion_values.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "config/fabric_values.hpp"
#include "config/text.hpp"

namespace ibsmd::config {
namespace {

constexpr std::uint64_t kLastSl = wire::CaCongestionSetting::kSls - 1;
constexpr std::uint64_t kLastSwitchPort = 255;
constexpr std::uint64_t kLargestShift = 3;
constexpr std::uint64_t kLargestMultiplier = (1U << wire::kDelayMultiplierBits) - 1;
// Adapters say how many they hold, and refuse more.
constexpr std::size_t kMostDelays = 1024;

// Calls take(number) for each number of the ranges. False if the text is not ranges up to `max`.
bool for_each_in_ranges(std::string_view text, std::uint64_t max, const auto& take) {
  if (text.empty()) return true;
  const auto ranges = Ranges{max}.parse(text, Spelling::kNative);
  for (const auto [first, last] : ranges.value_or(std::vector<NumberRange>())) {
    for (std::uint64_t number = first; number <= last; ++number) take(number);
  }
  return ranges.has_value();
}

std::string ranges_text(std::uint64_t max, const auto& contains) {
  std::vector<std::string> ranges;
  for (std::uint64_t first = 0; first <= max; ++first) {
    if (!contains(first)) continue;
    std::uint64_t last = first;
    while (last < max && contains(last + 1)) ++last;
    ranges.push_back(first == last ? fmt::format("{}", first) : fmt::format("{}-{}", first, last));
    first = last;
  }
  return fmt::to_string(fmt::join(ranges, ", "));
}

std::optional<wire::PortMask> parse_hex_mask(std::string_view text) {
  constexpr std::size_t kDigits = 2 * wire::PortMask::kSize;
  std::string digits = lower_case(text);
  if (digits.starts_with("0x")) digits.erase(0, 2);
  if (digits.empty() || digits.size() > kDigits ||
      digits.find_first_not_of("0123456789abcdef") != digits.npos)
    return std::nullopt;
  wire::PortMask mask;
  boost::algorithm::unhex(digits.insert(0, kDigits - digits.size(), '0'), mask.bytes.begin());
  return mask;
}

}  // namespace

std::optional<wire::PortMask> SwitchPorts::parse(std::string_view text, Spelling spelling) {
  if (spelling == Spelling::kOpenSm) return parse_hex_mask(text);
  wire::PortMask mask;
  const bool is_valid =
      for_each_in_ranges(text, kLastSwitchPort, [&](std::size_t port) { mask.insert(port); });
  return is_valid ? std::optional(mask) : std::nullopt;
}

std::string SwitchPorts::print(const wire::PortMask& value) {
  return ranges_text(kLastSwitchPort, [&](std::size_t port) { return value.contains(port); });
}

std::string SwitchPorts::expected(Spelling spelling) {
  return spelling == Spelling::kOpenSm ? "0x and up to 64 hexadecimal digits, with bit n for port n"
                                       : "port numbers or ranges, such as 1-18, 20";
}

std::optional<std::uint16_t> ServiceLevels::parse(std::string_view text, Spelling spelling) {
  std::optional<std::uint64_t> mask = 0;
  if (spelling == Spelling::kOpenSm) {
    mask = Number{0, 0xFFFF}.parse(text, spelling);
  } else if (!for_each_in_ranges(text, kLastSl, [&](std::size_t sl) { *mask |= 1U << sl; })) {
    mask.reset();
  }
  return mask ? std::optional(static_cast<std::uint16_t>(*mask)) : std::nullopt;
}

std::string ServiceLevels::print(std::uint16_t value) {
  return ranges_text(kLastSl, [=](std::size_t sl) { return (value >> sl & 1) != 0; });
}

std::string ServiceLevels::expected(Spelling spelling) {
  return spelling == Spelling::kOpenSm ? "a mask up to 0xffff, with bit n for SL n"
                                       : "SLs from 0 to 15, or ranges, such as 0-3, 8";
}

std::optional<wire::CongestionDelay> OneDelay::parse(std::string_view text, Spelling spelling) {
  const auto [before, after] = cut(text, ":");
  const auto shift = Number{0, kLargestShift}.parse(before, spelling);
  const auto multiplier = Number{0, kLargestMultiplier}.parse(after, spelling);
  if (!shift || !multiplier) return std::nullopt;
  return wire::congestion_delay(static_cast<unsigned>(*shift), static_cast<unsigned>(*multiplier));
}

std::string OneDelay::print(wire::CongestionDelay value) {
  const auto packed = static_cast<std::uint16_t>(value);
  return fmt::format("{}:{}", packed >> wire::kDelayMultiplierBits, packed & kLargestMultiplier);
}

std::string OneDelay::expected(Spelling /*spelling*/) {
  return fmt::format("a shift (0 to {}) and a multiplier (0 to {}), such as 0:100", kLargestShift,
                     kLargestMultiplier);
}

std::optional<std::vector<wire::CongestionDelay>> Delays::parse(std::string_view text, Spelling spelling) {
  std::vector<wire::CongestionDelay> delays;
  for (const std::string_view entry : split(text, ",")) {
    const auto delay = OneDelay::parse(entry, spelling);
    if (!delay || delays.size() == kMostDelays) return std::nullopt;
    delays.push_back(*delay);
  }
  return delays;
}

std::string Delays::print(const std::vector<wire::CongestionDelay>& value) {
  return listed(value,
                [](wire::CongestionDelay delay) { return fmt::format("\"{}\"", OneDelay::print(delay)); });
}

std::string Delays::expected(Spelling spelling) {
  return fmt::format("up to {} entries, each {}", kMostDelays, OneDelay::expected(spelling));
}

std::optional<ValuesBySl> NumbersBySl::parse(std::string_view text, Spelling spelling) const {
  ValuesBySl values{};
  for (const std::string_view entry : split(text, ",")) {
    const auto [before, after] = cut(entry, spelling == Spelling::kOpenSm ? " \t" : ":");
    const auto sl = Number{0, kLastSl}.parse(before, spelling);
    const auto value = Number{0, max}.parse(after, spelling);
    if (!sl || !value) return std::nullopt;
    values.at(*sl) = static_cast<std::uint16_t>(*value);
  }
  return values;
}

std::string NumbersBySl::print(const ValuesBySl& value) {
  std::vector<std::string> pairs;
  for (std::size_t sl = 0; sl < value.size(); ++sl) {
    if (value.at(sl) != 0) pairs.push_back(fmt::format("\"{}:{}\"", sl, value.at(sl)));
  }
  return fmt::to_string(fmt::join(pairs, ", "));
}

std::string NumbersBySl::expected(Spelling spelling) const {
  return spelling == Spelling::kOpenSm
             ? fmt::format("an SL, a space and a number from 0 to {}", max)
             : fmt::format("pairs of an SL and a number from 0 to {}, such as 0:4, 1:8", max);
}

}  // namespace ibsmd::config
