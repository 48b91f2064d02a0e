#pragma once

#include <array>
#include <string>
#include <string_view>

#include "sm/subnet/place.hpp"

namespace ibsmd::sm {

// Something that is wrong with one cable.
struct LinkProblem {
  enum class Kind : std::uint8_t { kFlapping, kErroring, kNarrow, kSlow };
  static constexpr std::array<std::string_view, 4> kKindNames{"flapping", "erroring", "narrow", "slow"};

  struct End {
    Place place;
    std::string name;  // "leaf1[20]"
  };

  std::string_view kind_name() const { return kKindNames.at(static_cast<std::size_t>(kind)); }

  Kind kind = Kind::kFlapping;
  End one;
  End other;
  std::string symptom;  // "went down 7 times within 5 minutes"
  std::string remedy;
  bool is_held_down = false;  // routes keep off it wherever there is another way
};

}  // namespace ibsmd::sm
