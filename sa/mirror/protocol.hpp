#pragma once

// A standby fetches the master's archive with GetTable of an attribute from the vendors' range, so the
// kernel's RMPP carries a reply of any size.

#include "vendor/wire/mad.hpp"

namespace ibsmd::sa {

inline constexpr wire::AttributeId kMirrorAttribute{0xFF4D};
// A master answers a request of its own version alone; a standby of another falls back on SA queries.
inline constexpr std::uint32_t kMirrorVersion = 1;

struct MirrorRequest : wire::Layout<MirrorRequest, 32> {
  static constexpr Field<Key, 0> kSmKey{};
  static constexpr Field<std::uint64_t, 8> kEpoch{};  // from the last reply, or zero
  static constexpr Field<std::uint64_t, 16> kGeneration{};
  static constexpr Field<std::uint32_t, 24> kVersion{};
};

// Followed by the encoded chunks, and padding to whole words.
struct MirrorReply : wire::Layout<MirrorReply, 32> {
  // Tells one run of one master from any other, since generations mean nothing across them.
  static constexpr Field<std::uint64_t, 0> kEpoch{};
  static constexpr Field<std::uint64_t, 8> kGeneration{};
  static constexpr Field<std::uint32_t, 16> kConfigDigest{};
  static constexpr Field<std::uint32_t, 20> kLength{};
  static constexpr Field<bool, 24> kIsComplete{};
};

}  // namespace ibsmd::sa
