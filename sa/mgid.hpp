#pragma once

// An MGID begins ff, flags, scope, a signature and, for IPoIB, a P_Key.

#include <optional>

#include "vendor/wire/types.hpp"

namespace ibsmd::sa {

inline constexpr std::uint8_t kLinkLocalScope = 2;
// Of the MGIDs that the SA makes up.
inline constexpr std::uint16_t kSaSignature = 0xA01B;

constexpr unsigned flags_of(Gid mgid) { return mgid.prefix >> 52 & 0xF; }
constexpr std::uint8_t scope_of(Gid mgid) { return mgid.prefix >> 48 & 0xF; }
constexpr std::uint16_t signature_of(Gid mgid) { return mgid.prefix >> 32 & 0xFFFF; }
constexpr PKey ipoib_pkey_of(Gid mgid) { return PKey(mgid.prefix >> 16 & 0xFFFF); }

// For IPv4 or IPv6.
constexpr bool is_ipoib(Gid mgid) { return signature_of(mgid) == 0x401B || signature_of(mgid) == 0x601B; }

// With the scope filled in and, for IPoIB, the P_Key.
constexpr Gid completed_mgid(Gid mgid, PKey pkey, std::uint8_t scope) {
  const auto put = [&](unsigned shift, std::uint64_t mask, std::uint64_t value) {
    mgid.prefix = (mgid.prefix & ~(mask << shift)) | (value & mask) << shift;
  };
  put(48, 0xF, scope);
  if (is_ipoib(mgid)) put(16, 0xFFFF, as_full_member(pkey).value);
  return mgid;
}

// That of a partition's IPoIB broadcast group.
constexpr Gid broadcast_mgid(PKey pkey, std::uint8_t scope) {
  return completed_mgid({0xFF10'401B'0000'0000, Guid(0xFFFF'FFFF)}, pkey, scope);
}

// The broadcast group whose parameters an IPoIB group shares. Nothing for other groups.
constexpr std::optional<Gid> broadcast_mgid_of(Gid mgid) {
  if (!is_ipoib(mgid)) return std::nullopt;
  return broadcast_mgid(ipoib_pkey_of(mgid), scope_of(mgid));
}

}  // namespace ibsmd::sa
