#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tests/kernel/softib/frame.h"

namespace ibsmd::kernel {

struct Frame {
  template <class Payload>
  static Frame of(const softib_frame& header, const Payload& content) {
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&content);
    return {header, {bytes, bytes + sizeof(content)}};
  }

  softib_frame header{};
  std::vector<std::uint8_t> payload;
};

// The open /dev/softib. Closing it takes the adapters from the kernel. Failures throw std::system_error.
class Channel {
 public:
  Channel();
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int descriptor() const { return descriptor_; }
  // Never blocks.
  std::optional<Frame> read();
  void write(const Frame& frame);

 private:
  int descriptor_;
  std::vector<std::uint8_t> buffer_;
};

}  // namespace ibsmd::kernel
