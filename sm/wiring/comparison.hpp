#pragma once

#include "sm/wiring/wiring.hpp"

namespace ibsmd::sm {

// One thing that a technician would put right.
struct Difference {
  enum class Kind : std::uint8_t {
    kSwitchMissing,
    kLinkMissing,
    kSwapped,
    kMoved,
    kSlow,
    kExtra,
    kHostMissing
  };
  static constexpr std::array<std::string_view, 7> kKindNames{
      "switch_missing", "link_missing", "swapped", "moved", "slow", "extra", "host_missing"};

  std::string_view kind_name() const { return kKindNames.at(static_cast<std::size_t>(kind)); }

  Kind kind = Kind::kSwitchMissing;
  std::string text;
  std::string remedy;
  std::vector<Place> ends;            // a missing node first, if its GUID is known, and then ports
  std::vector<std::uint32_t> cables;  // those of the wiring that it accounts for
};

// In the order of their kinds. A cable counts for one difference only.
std::vector<Difference> compare(const Wiring& expected, const Subnet& subnet);

}  // namespace ibsmd::sm
