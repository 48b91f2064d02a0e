#include "config/fabric_values.hpp"

#include <algorithm>
#include <charconv>

#include <arpa/inet.h>
#include <endian.h>
#include <fmt/format.h>

#include "config/text.hpp"

namespace ibsmd::config {
namespace {

constexpr std::size_t kMostArbitrationEntries = 64;
constexpr double kMbPerGb = 1000;

}  // namespace

std::string HexNumber::print(std::uint64_t value) { return fmt::format("{:#x}", value); }

std::string HexNumber::expected(Spelling /*spelling*/) const {
  return fmt::format("a number from {} to {:#x}", min, max);
}

std::optional<std::uint16_t> PartitionKey::parse(std::string_view text, Spelling spelling) {
  const PKey key(static_cast<std::uint16_t>(Number{0, 0xFFFF}.parse(text, spelling).value_or(0)));
  return partition_of(key) == PKey() ? std::nullopt : std::optional(partition_of(key).value);
}

std::string PartitionKey::print(std::uint16_t value) { return fmt::format("{}", PKey(value)); }

std::string PartitionKey::expected(Spelling /*spelling*/) {
  return "a P_Key of 16 bits, from 0x0001 to 0x7fff or from 0x8001 to 0xffff";
}

std::optional<Guid> OneGuid::parse(std::string_view text, Spelling spelling) {
  std::optional<std::uint64_t> value = Hex64::parse(text, Spelling::kNative);
  // Digits after a bare zero are hexadecimal to people and octal to OpenSM, so they are neither here.
  if (spelling == Spelling::kOpenSm && !text.starts_with('0')) value = Number{0, ~0ULL}.parse(text, spelling);
  return value > 0 ? std::optional(Guid(*value)) : std::nullopt;
}

std::string OneGuid::expected(Spelling spelling) { return Hex64::expected(spelling) + ", not all zero"; }

std::optional<std::vector<Guid>> Guids::parse(std::string_view text, Spelling spelling) {
  std::vector<Guid> guids;
  for (const std::string_view word : split(text, ", \t")) {
    const auto guid = OneGuid::parse(word, spelling);
    if (!guid) return std::nullopt;
    guids.push_back(*guid);
  }
  return guids;
}

std::string Guids::print(const std::vector<Guid>& value) {
  return listed(value, [](Guid guid) { return Hex64::print(guid.value); });
}

std::string Guids::expected(Spelling /*spelling*/) { return "a list of GUIDs"; }

std::optional<PrefixRoute> PrefixRoutes::parse_one(std::string_view text, Spelling spelling) {
  const auto number_or_any = [=](std::string_view word) {
    return word == "*" || lower_case(word) == "any" ? 0 : Hex64::parse(word, spelling);
  };
  const std::vector<std::string_view> words = split(text, " \t");
  // OpenSM reads no further than the GUID.
  const bool is_native = spelling == Spelling::kNative;
  if (is_native ? words.size() != 3 || lower_case(words[1]) != "via" : words.size() < 2) return std::nullopt;
  const auto prefix = number_or_any(words.front());
  const auto router = number_or_any(words[is_native ? 2 : 1]);
  return prefix && router ? std::optional(PrefixRoute{*prefix, Guid(*router)}) : std::nullopt;
}

std::optional<std::vector<PrefixRoute>> PrefixRoutes::parse(std::string_view text, Spelling spelling) {
  std::vector<PrefixRoute> routes;
  for (const std::string_view entry : split(text, ",")) {
    const auto route = parse_one(entry, spelling);
    if (!route || routes.size() == kMost) return std::nullopt;
    routes.push_back(*route);
  }
  return routes;
}

std::string PrefixRoutes::print(const std::vector<PrefixRoute>& value) {
  const auto shown = [](std::uint64_t number) { return number == 0 ? "any" : Hex64::print(number); };
  return listed(value,
                [&](PrefixRoute route) { return shown(route.prefix) + " via " + shown(route.router.value); });
}

std::string PrefixRoutes::expected(Spelling spelling) {
  if (spelling == Spelling::kOpenSm)
    return "a subnet prefix and a router's port GUID, each in hexadecimal or *";
  return fmt::format("up to {} entries of the form PREFIX via GUID, where either may be any", kMost);
}

std::optional<Gid> MulticastGid::parse(std::string_view text, Spelling /*spelling*/) {
  std::array<std::uint64_t, 2> halves{};
  if (inet_pton(AF_INET6, std::string(text).c_str(), halves.data()) != 1) return std::nullopt;
  const Gid gid{be64toh(halves[0]), Guid(be64toh(halves[1]))};
  return gid.is_multicast() ? std::optional(gid) : std::nullopt;
}

std::string MulticastGid::print(Gid value) { return fmt::format("\"{}\"", value); }

std::string MulticastGid::expected(Spelling /*spelling*/) { return "a multicast GID such as ff12:401b::1"; }

std::optional<std::uint32_t> DataRate::parse(std::string_view text, Spelling spelling) {
  if (spelling == Spelling::kOpenSm) {
    const auto code = static_cast<std::uint8_t>(Number{0, 63}.parse(text, spelling).value_or(0));
    const std::optional<Rate> rate = wire::rate_of(RateCode{code});
    return rate ? std::optional(rate->value) : std::nullopt;
  }
  double gb = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), gb, std::chars_format::fixed);
  const std::string unit = lower_case(trim({end, text.end()}));
  const bool is_in_range = gb > 0 && gb < 1e6;  // which NaN is not
  if (error != std::errc() || (unit != "gb/s" && unit != "gbps") || !is_in_range) return std::nullopt;
  const Rate rate(static_cast<std::uint32_t>(gb * kMbPerGb));
  return wire::rate_of(wire::code_of(rate)) == rate ? std::optional(rate.value) : std::nullopt;
}

std::string DataRate::print(std::uint32_t value) { return fmt::format("{:g}Gb/s", value / kMbPerGb); }

std::string DataRate::expected(Spelling spelling) {
  return spelling == Spelling::kOpenSm ? "a rate's code from 2 to 26, such as 3 for 10 Gb/s or 16 for 100"
                                       : "one of InfiniBand's rates, such as 10Gb/s, 56Gb/s or 100Gb/s";
}

std::optional<unsigned> LinkMask::parse(std::string_view text, Spelling spelling) const {
  if (spelling == Spelling::kOpenSm) {
    const auto mask = Number{0, all}.parse(text, spelling);
    if (!mask || (*mask >> bits.size() != 0 && mask != all && mask != none)) return std::nullopt;
    return static_cast<unsigned>(*mask);
  }
  const std::string words = lower_case(text);
  if (words == "all") return all;
  if (words == "none") return none;
  if (words == "unchanged") return 0;
  unsigned mask = 0;
  for (const std::string_view word : split(words, ", ")) {
    const auto bit = std::ranges::find(bits, word);
    if (bit == bits.end()) return std::nullopt;
    mask |= 1U << (bit - bits.begin());
  }
  return mask == 0 ? std::nullopt : std::optional(mask);
}

std::string LinkMask::print(unsigned value) const {
  if (value == all) return "all";
  if (value == none) return "none";
  if (value == 0) return "unchanged";
  std::vector<std::string_view> names;
  for (std::size_t bit = 0; bit < bits.size(); ++bit) {
    if ((value >> bit & 1) != 0) names.push_back(bits[bit]);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string LinkMask::expected(Spelling spelling) const {
  if (spelling == Spelling::kOpenSm) {
    return fmt::format("a mask below {}, or {} for all that a port supports", 1U << bits.size(), all);
  }
  return fmt::format("all, {}unchanged, or some of {}", none ? "none, " : "", fmt::join(bits, ", "));
}

std::optional<std::vector<NumberRange>> Ranges::parse(std::string_view text, Spelling spelling) const {
  std::vector<NumberRange> ranges;
  for (const std::string_view range : split(text, ",")) {
    const std::size_t dash = range.find('-');
    const auto first = Number{0, max}.parse(trim(range.substr(0, dash)), spelling);
    const auto last =
        dash == range.npos ? first : Number{0, max}.parse(trim(range.substr(dash + 1)), spelling);
    if (!first || !last) return std::nullopt;
    ranges.push_back({std::min(*first, *last), std::max(*first, *last)});
  }
  return ranges.empty() ? std::nullopt : std::optional(ranges);
}

std::string Ranges::print(const std::vector<NumberRange>& value) {
  return listed(value, [](NumberRange range) {
    return range.first == range.last ? fmt::format("{:#x}", range.first)
                                     : fmt::format("{:#x}-{:#x}", range.first, range.last);
  });
}

std::string Ranges::expected(Spelling /*spelling*/) const {
  return fmt::format("numbers or ranges up to {:#x}, such as 7-9, 11", max);
}

std::optional<std::vector<NumberRange>> PartitionRanges::parse(std::string_view text,
                                                               Spelling spelling) const {
  const auto written = Ranges::parse(text, spelling);
  if (!written) return std::nullopt;
  constexpr std::uint64_t kLast = partition_of(kDefaultPKey).value;
  std::vector<NumberRange> ranges;
  for (const auto [first, last] : *written) {
    if (first <= kLast) ranges.push_back({first, std::min(last, kLast)});
    if (last > kLast) ranges.push_back({std::max(first, kLast + 1) & kLast, last & kLast});
  }
  return ranges;
}

std::optional<std::vector<VlWeight>> Arbitration::parse(std::string_view text, Spelling spelling) {
  std::vector<VlWeight> entries;
  for (const std::string_view entry : split(text, ",")) {
    const std::size_t colon = entry.find(':');
    if (colon == entry.npos || entries.size() == kMostArbitrationEntries) return std::nullopt;
    const auto vl = Number{0, 14}.parse(trim(entry.substr(0, colon)), spelling);
    const auto weight = Number{0, 255}.parse(trim(entry.substr(colon + 1)), spelling);
    if (!vl || !weight) return std::nullopt;
    entries.push_back({static_cast<std::uint8_t>(*vl), static_cast<std::uint8_t>(*weight)});
  }
  return entries.empty() ? std::nullopt : std::optional(entries);
}

std::string Arbitration::print(const std::vector<VlWeight>& value) {
  return listed(value, [](VlWeight entry) { return fmt::format("\"{}:{}\"", entry.vl, entry.weight); });
}

std::string Arbitration::expected(Spelling /*spelling*/) {
  return fmt::format("up to {} pairs of a VL (0 to 14) and a weight (0 to 255), such as 0:4, 1:8",
                     kMostArbitrationEntries);
}

std::optional<std::array<std::uint8_t, 16>> VlMap::parse(std::string_view text, Spelling spelling) {
  std::array<std::uint8_t, 16> vls{};
  const std::vector<std::string_view> words = split(text, ", \t");
  const std::size_t fewest = spelling == Spelling::kOpenSm ? 1 : vls.size();
  if (words.size() < fewest || words.size() > vls.size()) return std::nullopt;
  for (std::size_t sl = 0; sl < words.size(); ++sl) {
    const auto vl = Number{0, 15}.parse(words[sl], spelling);
    if (!vl) return std::nullopt;
    vls.at(sl) = static_cast<std::uint8_t>(*vl);
  }
  return vls;
}

std::string VlMap::print(const std::array<std::uint8_t, 16>& value) {
  return fmt::to_string(fmt::join(value, ", "));
}

std::string VlMap::expected(Spelling /*spelling*/) {
  return "16 VLs, one for each SL, from 0 to 15; VL 15 drops the SL";
}

}  // namespace ibsmd::config
