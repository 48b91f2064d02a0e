#include "daemon/ha/state/state_file.hpp"

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/checksum.hpp"

namespace ibsmd::daemon {
namespace {

constexpr std::array<std::uint8_t, 8> kStateMagic{'i', 'b', 's', 'm', 'd', '-', 's', 't'};

}  // namespace

ByteString seal_state(const StateFile& file) {
  constexpr std::size_t kBody = kStateMagic.size() + sizeof(std::uint32_t);
  ByteString bytes =
      ByteWriter()
          .put(kStateMagic, std::uint32_t{0}, file.version, encode_wall_time(file.saved_at), file.archive)
          .take();
  std::ranges::copy(ByteWriter().put(checksum(ByteView(bytes).subspan(kBody))).take(),
                    &bytes[kStateMagic.size()]);
  return bytes;
}

StateFile unseal_state(ByteView bytes) {
  ByteReader reader(bytes);
  if (!std::ranges::equal(reader.take(kStateMagic.size()), kStateMagic))
    throw Undecodable("it is not a state file");
  // The checksum covers the version, so damage there does not pass for a newer release.
  const auto expected = reader.get<std::uint32_t>();
  if (checksum(reader.rest()) != expected) throw Undecodable("its checksum is wrong");
  StateFile file{reader.get<std::uint32_t>()};
  if (file.version > kStateVersion) return file;
  file.saved_at = decode_wall_time(reader);
  file.archive = reader.rest();
  return file;
}

}  // namespace ibsmd::daemon
