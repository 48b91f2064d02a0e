#pragma once

// Binds a type of value to a member of Config.

#include <functional>
#include <type_traits>

#include "config/config.hpp"
#include "config/fabric_values.hpp"
#include "config/text.hpp"
#include "config/values.hpp"

namespace ibsmd::config {

// Whose a setting is.
enum class Scope : std::uint8_t {
  kLocal,    // this daemon's own
  kSubnet,   // stored and mirrored, and so the same under every master
  kAdopted,  // the subnet's; while nobody writes it, it is what the running fabric has
};

// A member of Config, as text.
struct Setting {
  // False, changing nothing, if the text is not a value of the member.
  std::function<bool(Config&, std::string_view, Spelling)> parse;
  std::function<std::string(const Config&)> print;
  std::function<std::string(Spelling)> expected;
  bool is_secret = false;    // what the user wrote must stay out of messages
  bool is_list = false;      // its text has commas between the items
  bool is_switch = false;    // its flag takes no value
  bool is_hex = false;       // even without 0x, in a flag
  bool is_repeated = false;  // each of its lines in opensm.conf adds an item
};

// Between a member and the plain value that its type parses and prints.
template <class To, class From>
To convert(const From& from) {
  if constexpr (requires { from.has_value(); }) {
    return convert<To>(*from);
  } else if constexpr (requires(To to) { to.has_value(); }) {
    return convert<typename To::value_type>(from);
  } else if constexpr (requires { typename From::Raw; }) {
    return static_cast<To>(from.value);
  } else if constexpr (requires { typename To::Raw; }) {
    return To(static_cast<typename To::Raw>(from));
  } else if constexpr (requires { typename To::period; }) {
    return std::chrono::ceil<To>(from);
  } else {
    return static_cast<To>(from);
  }
}

template <class Section, class Member, class Type>
Setting member(Section Config::* section, Member Section::* field, const Type& type) {
  using Value = typename decltype(type.parse({}, {}))::value_type;
  return {
      .parse =
          [=](Config& config, std::string_view text, Spelling spelling) {
            const std::optional<Value> value = type.parse(text, spelling);
            if (value) config.*section.*field = convert<Member>(*value);
            return value.has_value();
          },
      .print = [=](const Config& config) { return type.print(convert<Value>(config.*section.*field)); },
      .expected = [=](Spelling spelling) { return type.expected(spelling); },
      .is_secret = std::is_same_v<Member, Key>,
      .is_list = ListType<Type> || std::is_same_v<Type, LinkMask>,
      .is_switch = std::is_same_v<Type, Boolean>,
      .is_hex = std::is_same_v<Type, Hex64>,
      .is_repeated = RepeatedType<Type>,
  };
}

// For a member that may be empty, which is written "any".
template <class Section, class Member, class Type>
Setting member_or_any(Section Config::* section, Member Section::* field, const Type& type) {
  const Setting chosen = member(section, field, type);
  return {
      .parse =
          [=](Config& config, std::string_view text, Spelling spelling) {
            // No port has a GUID of zero, which is how OpenSM leaves the choice open.
            const bool is_zero_guid = std::is_same_v<Type, Hex64> && Hex64::parse(text, spelling) == 0;
            if (!is_zero_guid && lower_case(text) != "any") return chosen.parse(config, text, spelling);
            config.*section.*field = {};
            return true;
          },
      .print =
          [=](const Config& config) {
            return config.*section.*field == Member{} ? "any" : chosen.print(config);
          },
      .expected = [=](Spelling spelling) { return chosen.expected(spelling) + ", or any"; },
      .is_hex = chosen.is_hex,
  };
}

}  // namespace ibsmd::config
