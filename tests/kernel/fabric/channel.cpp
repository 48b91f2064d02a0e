#include "tests/kernel/fabric/channel.hpp"

#include <algorithm>
#include <cstring>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

namespace ibsmd::kernel {
namespace {

constexpr const char* kDevice = "/dev/softib";
constexpr std::size_t kHeaderSize = sizeof(softib_frame);

[[noreturn]] void fail() { throw std::system_error(errno, std::generic_category(), kDevice); }

}  // namespace

Channel::Channel() : descriptor_(::open(kDevice, O_RDWR | O_CLOEXEC)) {
  if (descriptor_ < 0) fail();
  buffer_.resize(kHeaderSize + SOFTIB_MAX_PAYLOAD);
}

Channel::~Channel() { ::close(descriptor_); }

std::optional<Frame> Channel::read() {
  const ssize_t length = ::read(descriptor_, buffer_.data(), buffer_.size());
  if (length < 0 && errno == EAGAIN) return std::nullopt;
  if (length < 0) fail();
  Frame frame{.payload = {buffer_.begin() + kHeaderSize, buffer_.begin() + length}};
  std::memcpy(&frame.header, buffer_.data(), kHeaderSize);
  return frame;
}

void Channel::write(const Frame& frame) {
  std::memcpy(buffer_.data(), &frame.header, kHeaderSize);
  std::ranges::copy(frame.payload, buffer_.begin() + kHeaderSize);
  if (::write(descriptor_, buffer_.data(), kHeaderSize + frame.payload.size()) < 0) fail();
}

}  // namespace ibsmd::kernel
