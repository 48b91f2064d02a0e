#include "config/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "config/text.hpp"

namespace ibsmd::config {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Nanoseconds = std::chrono::duration<double, std::nano>;

struct Unit {
  std::string_view name;
  Nanoseconds length;
};

constexpr std::array<Unit, 5> kUnits{{{"h", 1h}, {"min", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}}};
constexpr std::array<Unit, 3> kOtherUnitNames{{{"m", 1min}, {"sec", 1s}, {"µs", 1us}}};
constexpr Nanoseconds kWireTick = 4096ns;
constexpr std::size_t kMostWords = 100;
constexpr unsigned kLargestWireExponent = 31;

std::optional<std::uint64_t> parse_digits(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

bool has_hex_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

std::optional<std::uint64_t> parse_number(std::string_view text, Spelling spelling) {
  if (has_hex_prefix(text)) return parse_digits(text.substr(2), 16);
  return parse_digits(text, spelling == Spelling::kOpenSm && text.starts_with('0') ? 8 : 10);
}

// As sysfs and ibv_devinfo print them: 0002:c903:00a1:b2c3.
std::optional<std::uint64_t> parse_hex_groups(std::string_view text) {
  if (text.size() != 19 || text[4] != ':' || text[9] != ':' || text[14] != ':') return std::nullopt;
  std::string digits(text);
  return std::erase(digits, ':') == 3 ? parse_digits(digits, 16) : std::nullopt;
}

std::optional<Nanoseconds> parse_time(std::string_view text) {
  double count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(count) || count < 0) return std::nullopt;

  std::string name = lower_case({end, text.end()});
  name.erase(0, name.find_first_not_of(' '));
  if (name.empty() && count == 0) return 0ns;
  for (const Unit& unit : kUnits) {
    if (unit.name == name) return count * unit.length;
  }
  for (const Unit& unit : kOtherUnitNames) {
    if (unit.name == name) return count * unit.length;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> Number::parse(std::string_view text, Spelling spelling) const {
  const std::optional<std::uint64_t> value = parse_number(text, spelling);
  if ((value == 0 || value > max) && spelling == Spelling::kOpenSm && opensm_zero_is_max) return max;
  return value >= min && value <= max ? value : std::nullopt;
}

std::string Number::print(std::uint64_t value) { return std::to_string(value); }

std::string Number::expected(Spelling spelling) const {
  const bool takes_zero = spelling == Spelling::kOpenSm && opensm_zero_is_max;
  return fmt::format("a whole number from {} to {}{}", min, max, takes_zero ? ", or 0 for the most" : "");
}

std::optional<std::uint64_t> Hex64::parse(std::string_view text, Spelling spelling) {
  if (has_hex_prefix(text)) return parse_digits(text.substr(2), 16);
  if (const auto value = parse_hex_groups(text)) return value;
  // In YAML, bare digits could be decimal as well, unless there is only one.
  return spelling == Spelling::kOpenSm || text.size() == 1 ? parse_digits(text, 16) : std::nullopt;
}

std::string Hex64::print(std::uint64_t value) { return fmt::format("{:#018x}", value); }

std::string Hex64::expected(Spelling /*spelling*/) { return "0x and up to 16 hexadecimal digits"; }

std::optional<milliseconds> Time::parse(std::string_view text, Spelling spelling) const {
  std::optional<Nanoseconds> time = lower_case(text) == "off" ? 0ns : parse_time(text);
  if (const auto count = parse_number(text, spelling); count && spelling == Spelling::kOpenSm) {
    time = static_cast<double>(*count) * opensm_unit;
  }
  if (time == 0ns && may_be_off) return 0ms;
  if (!time || *time < min || *time > max) return std::nullopt;
  return std::chrono::round<milliseconds>(*time);
}

std::string Time::print(milliseconds value) {
  if (value == 0ms) return "off";
  const Unit& unit = *std::ranges::find_if(
      kUnits, [&](const Unit& candidate) { return std::fmod(value / candidate.length, 1) == 0; });
  return fmt::format("{:.0f}{}", value / unit.length, unit.name);
}

std::string Time::expected(Spelling spelling) const {
  if (spelling == Spelling::kNative) {
    return fmt::format("a time with its unit, from {} to {}{}", print(min), print(max),
                       may_be_off ? ", or off" : "");
  }
  return fmt::format("{} from {} to {}{}", opensm_unit == 1s ? "seconds" : "milliseconds",
                     std::max<std::int64_t>(1, min / opensm_unit), max / opensm_unit,
                     may_be_off ? ", or 0 for off" : "");
}

std::optional<unsigned> WireTime::parse(std::string_view text, Spelling spelling) const {
  if (spelling == Spelling::kOpenSm) {
    const auto exponent = Number{0, kLargestWireExponent}.parse(text, spelling);
    return exponent ? std::optional(std::min(static_cast<unsigned>(*exponent), max + 1)) : std::nullopt;
  }
  if (may_be_forever && lower_case(text) == "forever") return max + 1;
  const double exponent = std::round(std::log2(parse_time(text).value_or(0ns) / kWireTick));
  return exponent >= 0 && exponent <= max ? std::optional(static_cast<unsigned>(exponent)) : std::nullopt;
}

std::string WireTime::print(unsigned exponent) const {
  if (exponent > max) return "forever";
  const Nanoseconds time = kWireTick * std::exp2(exponent);
  const Unit& unit =
      *std::ranges::find_if(kUnits, [&](const Unit& candidate) { return time >= candidate.length; });
  return fmt::format("{:.3g}{}", time / unit.length, unit.name);
}

std::string WireTime::expected(Spelling spelling) const {
  if (spelling == Spelling::kOpenSm) return Number{0, kLargestWireExponent}.expected(spelling);
  return fmt::format("a time with its unit, from {} to {}{}", print(0), print(max),
                     may_be_forever ? ", or forever" : "");
}

std::optional<unsigned> OneOf::parse(std::string_view text, Spelling spelling) const {
  if (spelling == Spelling::kOpenSm && opensm_gives_value) {
    const auto value = Number{first, first + names.size() - 1}.parse(text, spelling);
    return value ? std::optional(static_cast<unsigned>(*value)) : std::nullopt;
  }
  const auto found = std::ranges::find(names, lower_case(text));
  if (found == names.end()) return std::nullopt;
  return first + static_cast<unsigned>(found - names.begin());
}

std::string OneOf::print(unsigned value) const { return std::string(names.at(value - first)); }

std::string OneOf::expected(Spelling spelling) const {
  if (spelling == Spelling::kOpenSm && opensm_gives_value) {
    return Number{first, first + names.size() - 1}.expected(spelling);
  }
  return fmt::format("one of {}", fmt::join(names, ", "));
}

std::optional<std::string> Name::parse(std::string_view text, Spelling /*spelling*/) {
  const bool is_word = !text.empty() && std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
  return is_word ? std::optional(std::string(text)) : std::nullopt;
}

std::string Name::expected(Spelling /*spelling*/) const { return fmt::format("a name such as {}", example); }

std::optional<std::string> IpAddress::parse(std::string_view text, Spelling /*spelling*/) {
  const std::string address(text);
  in6_addr parsed{};
  const bool is_valid =
      inet_pton(AF_INET, address.c_str(), &parsed) == 1 || inet_pton(AF_INET6, address.c_str(), &parsed) == 1;
  return is_valid && address.find('\0') == std::string::npos ? std::optional(address) : std::nullopt;
}

std::optional<bool> Boolean::parse(std::string_view text, Spelling /*spelling*/) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::optional<std::string> Path::parse(std::string_view text, Spelling /*spelling*/) {
  if (text.empty()) return std::nullopt;
  return lower_case(text) == "none" ? "" : std::string(text);
}

std::optional<std::vector<std::string>> Words::parse(std::string_view text, Spelling /*spelling*/) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ", \t")) {
    if (words.size() == kMostWords) return std::nullopt;
    words.push_back(lower_case(word));
    if (words.back().find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
      return std::nullopt;
  }
  return words;
}

std::string Words::print(const std::vector<std::string>& value) {
  return fmt::to_string(fmt::join(value, ", "));
}

std::string Words::expected(Spelling spelling) const {
  return spelling == Spelling::kNative
             ? fmt::format("a list such as [{}]", example)
             : fmt::format("up to {} names between commas, such as '{}'", kMostWords, example);
}

}  // namespace ibsmd::config
