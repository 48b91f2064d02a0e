#include "daemon/ha/view/view_file.hpp"

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/checksum.hpp"

namespace ibsmd::daemon {
namespace {

constexpr std::uint64_t kViewFileMagic = 0x6962'736D'642D'7631;  // "ibsmd-v1"
// Meanwhile another SM on the same port may have changed the tables, which nothing else would show.
constexpr std::chrono::minutes kOldestViewFile{10};

}  // namespace

ByteString encode_view_file(const sm::View& view, WallTime now) {
  const ByteString patches = encode_view_page(nullptr, view, 0, SIZE_MAX, SIZE_MAX).patches;
  return ByteWriter()
      .put(kViewFileMagic, encode_wall_time(now), count_pieces(view), checksum(patches), patches)
      .take();
}

std::optional<ViewImage> decode_view_file(ByteView file, WallTime now) {
  try {
    ByteReader reader(file);
    if (reader.get<std::uint64_t>() != kViewFileMagic) return std::nullopt;
    if (std::chrono::abs(now - decode_wall_time(reader)) > kOldestViewFile) return std::nullopt;
    const auto piece_count = reader.get<std::uint32_t>();
    if (const auto sum = reader.get<std::uint32_t>(); sum != checksum(reader.rest())) return std::nullopt;
    ViewImage image;
    image.apply(reader.rest(), piece_count);
    return image;
  } catch (const Undecodable&) {
    return std::nullopt;
  }
}

}  // namespace ibsmd::daemon
