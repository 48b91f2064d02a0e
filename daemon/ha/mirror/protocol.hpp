#pragma once

// A standby fetches the master's archive with GetTable of an attribute from the vendors' range, so the
// kernel's RMPP carries a reply of any size.

#include "sm/election/state_keeper.hpp"
#include "vendor/wire/mad.hpp"

namespace ibsmd::daemon {

inline constexpr wire::AttributeId kMirrorAttribute{0xFF4D};
// A master answers a request of its own version alone; a standby of another falls back on SA queries.
inline constexpr std::uint32_t kMirrorVersion = 1;

struct ShownMKeys : wire::ArrayLayout<ShownMKeys, Key, 3> {
  static ShownMKeys of(const std::array<Key, kEntries>& keys) {
    ShownMKeys shown;
    for (std::size_t index = 0; index < kEntries; ++index) shown.put(index, keys.at(index));
    return shown;
  }
  std::array<Key, kEntries> keys() const { return {at(0), at(1), at(2)}; }
};

struct MirrorRequest : wire::Layout<MirrorRequest, 56> {
  static constexpr Field<Key, 0> kSmKey{};
  static constexpr Field<std::uint64_t, 8> kEpoch{};  // from the last reply, or zero
  static constexpr Field<std::uint64_t, 16> kGeneration{};
  static constexpr Field<std::uint32_t, 24> kVersion{};
  static constexpr Field<ShownMKeys, 32> kMKeys{};
};

// Followed by the encoded chunks, and padding to whole words.
struct MirrorReply : wire::Layout<MirrorReply, 32> {
  // Tells one run of one master from any other, since generations mean nothing across them.
  static constexpr Field<std::uint64_t, 0> kEpoch{};
  static constexpr Field<std::uint64_t, 8> kGeneration{};
  static constexpr Field<std::uint32_t, 16> kView{};  // the number of the master's latest, or zero
  static constexpr Field<std::uint32_t, 20> kLength{};
  static constexpr Field<bool, 24> kIsComplete{};
  static constexpr Field<bool, 25> kLacksMKey{};  // the subnet has one, and the asker has not shown it
};

// The master's view is fetched in the same way, a page at a time.
inline constexpr wire::AttributeId kViewAttribute{0xFF4E};

struct ViewRequest : wire::Layout<ViewRequest, 72> {
  static constexpr Field<MirrorRequest, 0, MirrorRequest::kSize> kMirror{};
  static constexpr Field<std::uint32_t, 56> kHeld{};  // the last view that arrived whole, or zero
  static constexpr Field<std::uint32_t, 60>
      kFetched{};  // the one that is under way, or zero to start on the latest
  static constexpr Field<std::uint32_t, 64> kPiece{};
};

// Followed by the patches, and padding to whole words.
struct ViewReply : wire::Layout<ViewReply, 24> {
  static constexpr Field<std::uint32_t, 0> kBase{};  // the view to which the patches apply, or zero for none
  static constexpr Field<std::uint32_t, 4> kView{};
  static constexpr Field<std::uint32_t, 8> kFirstPiece{};
  static constexpr Field<std::uint32_t, 12> kNextPiece{};
  static constexpr Field<std::uint32_t, 16> kPieceCount{};
  static constexpr Field<std::uint32_t, 20> kLength{};
};

// SMs that have just met may have no route, LID or P_Key in common. So they fetch each other's archives by
// directed route, a page in each SMInfo Get: no other SMP reaches an SM. Both start as sm::MarkedSmInfo does.
struct PageRequest : wire::Layout<PageRequest, wire::SmpData::kSize> {
  static constexpr Field<Guid, 0> kAsker{};
  static constexpr Field<Key, 8> kSmKey{};
  static constexpr Field<std::uint32_t, 24> kMark{};
  static constexpr Field<bool, 28> kWantsAll{};  // or else only the history and the file's differences
  static constexpr Field<std::uint32_t, 29, 3> kPage{};  // asking for page 0 takes a snapshot
  static constexpr Field<Key, 32> kSaKey{};
  static constexpr Field<ShownMKeys, 40> kMKeys{};
};

struct PageReply : wire::Layout<PageReply, wire::SmpData::kSize> {
  static constexpr std::size_t kPageSize = 36;

  static constexpr Field<Guid, 0> kResponder{};           // where SMInfo has it
  static constexpr Field<std::uint32_t, 24> kChecksum{};  // of the whole snapshot
  static constexpr Field<wire::Bytes<kPageSize>, 28> kData{};
};

// What a snapshot starts with. The encoded chunks follow.
struct SnapshotHead : wire::Layout<SnapshotHead, 8> {
  static constexpr Field<std::uint32_t, 0> kLength{};  // with this head
  static constexpr Field<std::uint8_t, 4> kTrust{};
};

}  // namespace ibsmd::daemon
