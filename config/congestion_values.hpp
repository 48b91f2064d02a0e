#pragma once

// More types of value, in the manner of values.hpp: those of congestion control.

#include "config/congestion.hpp"
#include "config/values.hpp"

namespace ibsmd::config {

// "1-18, 20". OpenSM gives a mask in hexadecimal.
struct SwitchPorts {
  static constexpr bool kIsList = true;

  static std::optional<wire::PortMask> parse(std::string_view text, Spelling spelling);
  static std::string print(const wire::PortMask& value);
  static std::string expected(Spelling spelling);
};

// "0-3, 8". OpenSM gives a mask.
struct ServiceLevels {
  static constexpr bool kIsList = true;

  static std::optional<std::uint16_t> parse(std::string_view text, Spelling spelling);
  static std::string print(std::uint16_t value);
  static std::string expected(Spelling spelling);
};

// "SHIFT:MULTIPLIER"
struct OneDelay {
  static std::optional<wire::CongestionDelay> parse(std::string_view text, Spelling spelling);
  static std::string print(wire::CongestionDelay value);
  static std::string expected(Spelling spelling);
};

struct Delays {
  static constexpr bool kIsList = true;

  static std::optional<std::vector<wire::CongestionDelay>> parse(std::string_view text, Spelling spelling);
  static std::string print(const std::vector<wire::CongestionDelay>& value);
  static std::string expected(Spelling spelling);
};

// "0:150, 1:300". In opensm.conf each pair has a line of its own, and a space for the colon.
struct NumbersBySl {
  static constexpr bool kIsList = true;
  static constexpr bool kIsRepeated = true;
  std::uint16_t max = 0;

  std::optional<ValuesBySl> parse(std::string_view text, Spelling spelling) const;
  static std::string print(const ValuesBySl& value);
  std::string expected(Spelling spelling) const;
};

}  // namespace ibsmd::config
