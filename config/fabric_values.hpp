#pragma once

// More types of value, in the manner of values.hpp: those of links, partitions and QoS.

#include "config/config.hpp"
#include "config/values.hpp"

namespace ibsmd::config {

struct HexNumber : Number {
  static std::string print(std::uint64_t value);
  std::string expected(Spelling spelling) const;
};

// Gives the partition, without the membership bit.
struct PartitionKey {
  static std::optional<std::uint16_t> parse(std::string_view text, Spelling spelling);
  static std::string print(std::uint16_t value);
  static std::string expected(Spelling spelling);
};

// Never zero. OpenSM's files may have it in decimal.
struct OneGuid {
  static std::optional<Guid> parse(std::string_view text, Spelling spelling);
  static std::string expected(Spelling spelling);
};

struct Guids {
  static constexpr bool kIsList = true;

  static std::optional<std::vector<Guid>> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::vector<Guid>& value);
  static std::string expected(Spelling spelling);
};

// "0xfe80000000000002 via 0x0002c90300a1b2c3"
struct PrefixRoutes {
  static constexpr bool kIsList = true;
  // Each query for another subnet goes through them.
  static constexpr std::size_t kMost = 4096;

  static std::optional<PrefixRoute> parse_one(std::string_view text, Spelling spelling);
  static std::optional<std::vector<PrefixRoute>> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::vector<PrefixRoute>& value);
  static std::string expected(Spelling spelling);
};

struct MulticastGid {
  static std::optional<Gid> parse(std::string_view text, Spelling spelling);
  static std::string print(Gid value);
  static std::string expected(Spelling spelling);
};

// In Mb/s. OpenSM gives the SA's code.
struct DataRate {
  static std::optional<std::uint32_t> parse(std::string_view text, Spelling spelling);
  static std::string print(std::uint32_t value);
  static std::string expected(Spelling spelling);
};

// PortInfo's mask of enabled widths or speeds. OpenSM gives the mask itself.
struct LinkMask {
  std::vector<std::string> bits;  // lowest first
  unsigned all = 0;
  std::optional<unsigned> none;

  std::optional<unsigned> parse(std::string_view text, Spelling spelling) const;
  std::string print(unsigned value) const;
  std::string expected(Spelling spelling) const;
};

// "7-9, 11"
struct Ranges {
  static constexpr bool kIsList = true;
  std::uint64_t max = 0;

  std::optional<std::vector<NumberRange>> parse(std::string_view text, Spelling spelling) const;
  static std::string print(const std::vector<NumberRange>& value);
  std::string expected(Spelling spelling) const;
};

// Ranges of P_Keys, which lose their membership bit.
struct PartitionRanges : Ranges {
  PartitionRanges() : Ranges{0xFFFF} {}
  std::optional<std::vector<NumberRange>> parse(std::string_view text, Spelling spelling) const;
};

// "0:4, 1:8"
struct Arbitration {
  static constexpr bool kIsList = true;

  static std::optional<std::vector<VlWeight>> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::vector<VlWeight>& value);
  static std::string expected(Spelling spelling);
};

// A VL for each SL. In OpenSM's spelling, SLs past the end of a short list get VL 0.
struct VlMap {
  static constexpr bool kIsList = true;

  static std::optional<std::array<std::uint8_t, 16>> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::array<std::uint8_t, 16>& value);
  static std::string expected(Spelling spelling);
};

}  // namespace ibsmd::config
