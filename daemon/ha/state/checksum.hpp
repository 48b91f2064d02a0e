#pragma once

#include <cstdint>

#include <boost/crc.hpp>

namespace ibsmd::daemon {

// The CRC-32 of text or bytes.
template <class Bytes>
std::uint32_t checksum(const Bytes& bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

}  // namespace ibsmd::daemon
