#include "daemon/state/state_file.hpp"

#include "daemon/state/checksum.hpp"

namespace ibsmd::daemon {
namespace {

constexpr std::array<std::uint8_t, 8> kStateMagic{'i', 'b', 's', 'm', 'd', '-', 's', 't'};

}  // namespace

sa::ByteString seal_state(const StateFile& file) {
  const auto saved_at = std::chrono::floor<std::chrono::milliseconds>(file.saved_at.time_since_epoch());
  const sa::ByteString body =
      sa::ByteWriter().put(file.version, static_cast<std::uint64_t>(saved_at.count()), file.archive).take();
  return sa::ByteWriter().put(kStateMagic, checksum(body), body).take();
}

StateFile unseal_state(sa::ByteView bytes) {
  sa::ByteReader reader(bytes);
  if (!std::ranges::equal(reader.take(kStateMagic.size()), kStateMagic))
    throw sa::Undecodable("it is not a state file");
  // The checksum covers the version, so damage there does not pass for a newer release.
  const auto expected = reader.get<std::uint32_t>();
  if (checksum(reader.rest()) != expected) throw sa::Undecodable("its checksum is wrong");
  StateFile file{reader.get<std::uint32_t>()};
  if (file.version > kStateVersion) return file;
  constexpr std::uint64_t kLatestWallTime = std::uint64_t{1} << 43;
  file.saved_at = WallTime(std::chrono::milliseconds(std::min(reader.get<std::uint64_t>(), kLatestWallTime)));
  file.archive = reader.rest();
  return file;
}

}  // namespace ibsmd::daemon
