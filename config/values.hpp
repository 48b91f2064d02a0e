#pragma once

// The types of value that options take. Each has
//   parse(text, spelling)  the value, or nothing if the text is not one
//   print(value)           text that parses back to it, in the native spelling
//   expected(spelling)     what to write, for help and messages

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ibsmd::config {

// YAML has human units. OpenSM's flags and options are bare numbers, often the wire's own codes.
enum class Spelling { kNative, kOpenSm };

struct Number {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  bool opensm_zero_is_max = false;  // and so is anything above it

  std::optional<std::uint64_t> parse(std::string_view text, Spelling spelling) const;
  static std::string print(std::uint64_t value);
  std::string expected(Spelling spelling) const;
};

// A GUID, prefix or key. OpenSM's flags take these without the 0x.
struct Hex64 {
  static std::optional<std::uint64_t> parse(std::string_view text, Spelling spelling);
  static std::string print(std::uint64_t value);
  static std::string expected(Spelling spelling);
};

struct Time {
  std::chrono::milliseconds min;
  std::chrono::milliseconds max;
  bool may_be_off = false;  // which is zero
  std::chrono::milliseconds opensm_unit{1};

  std::optional<std::chrono::milliseconds> parse(std::string_view text, Spelling spelling) const;
  static std::string print(std::chrono::milliseconds value);
  std::string expected(Spelling spelling) const;
};

// A time that the wire holds as the n of 4.096 µs × 2^n. Other times go to the nearest such step.
struct WireTime {
  unsigned max = 0;
  bool may_be_forever = false;  // which is max + 1

  std::optional<unsigned> parse(std::string_view text, Spelling spelling) const;
  std::string print(unsigned exponent) const;
  std::string expected(Spelling spelling) const;
};

// A name for each value of an enum, in order. OpenSM's options give the value itself.
struct OneOf {
  std::vector<std::string_view> names;
  unsigned first = 0;
  bool opensm_gives_value = false;

  std::optional<unsigned> parse(std::string_view text, Spelling spelling) const;
  std::string print(unsigned value) const;
  std::string expected(Spelling spelling) const;
};

// A word with no spaces.
struct Name {
  std::string_view example;

  static std::optional<std::string> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::string& value) { return value; }
  std::string expected(Spelling spelling) const;
};

struct IpAddress {
  static std::optional<std::string> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::string& value) { return value; }
  static std::string expected(Spelling /*spelling*/) { return "an IPv4 or IPv6 address"; }
};

struct Boolean {
  static std::optional<bool> parse(std::string_view text, Spelling spelling);
  static std::string print(bool value) { return value ? "true" : "false"; }
  static std::string expected(Spelling /*spelling*/) { return "true or false"; }
};

// A file's name, or none.
struct Path {
  static std::optional<std::string> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::string& value) { return value.empty() ? "none" : value; }
  static std::string expected(Spelling /*spelling*/) { return "a path, or none"; }
};

// Words between commas or spaces, in lower case.
struct Words {
  static constexpr bool kIsList = true;
  std::string_view example;

  static std::optional<std::vector<std::string>> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::vector<std::string>& value);
  std::string expected(Spelling spelling) const;
};

template <class Type>
concept ListType = Type::kIsList;
template <class Type>
concept RepeatedType = Type::kIsRepeated;

}  // namespace ibsmd::config
