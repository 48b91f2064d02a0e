#include "config/file.hpp"

#include <cerrno>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/mistake.hpp"

namespace ibsmd::config {
namespace {

class InputFile {
 public:
  // Without O_NONBLOCK, opening a FIFO waits for a writer.
  InputFile(const std::filesystem::path& path, FileLimits limits)
      : path_(path),
        limits_(limits),
        descriptor_(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_with_errno();
  }
  ~InputFile() { ::close(descriptor_); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  void read(const std::function<bool(std::string_view)>& take) const {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) fail_with_errno();
    expect_within_size(static_cast<std::size_t>(status.st_size));
    std::vector<char> piece(std::size_t{64} << 10);
    for (std::size_t total = 0;;) {
      if (!S_ISREG(status.st_mode)) wait_for_more();
      const ssize_t size = ::read(descriptor_, piece.data(), piece.size());
      if (size < 0 && (errno == EAGAIN || errno == EINTR)) continue;
      if (size < 0) fail_with_errno();
      expect_within_size(total += static_cast<std::size_t>(size));
      if (size == 0 || !take({piece.data(), static_cast<std::size_t>(size)})) return;
    }
  }

 private:
  [[noreturn]] void fail_with_errno() const {
    const std::string cause = std::generic_category().message(errno);
    throw Error(path_, 0, fmt::format("cannot be read: {}; check the path and its permissions", cause));
  }

  void expect_within_size(std::size_t bytes) const {
    if (bytes <= limits_.mebibytes << 20) return;
    throw Error(path_, 0,
                fmt::format("is larger than the limit of {} MiB; check the path", limits_.mebibytes));
  }

  void wait_for_more() const {
    for (pollfd request{.fd = descriptor_, .events = POLLIN}; request.revents == 0;) {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
      if (left.count() <= 0) {
        throw Error(
            path_, 0,
            fmt::format("is a pipe or a device that did not come to its end within the limit of {} s; "
                        "save its content in a file, and name that",
                        limits_.patience.count()));
      }
      if (::poll(&request, 1, static_cast<int>(left.count())) < 0 && errno != EINTR) fail_with_errno();
    }
  }

  const std::filesystem::path& path_;
  FileLimits limits_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + limits_.patience;
  int descriptor_;
};

}  // namespace

void read_pieces(const std::filesystem::path& file, FileLimits limits,
                 const std::function<bool(std::string_view)>& take) {
  InputFile(file, limits).read(take);
}

std::string read_bytes(const std::filesystem::path& file, FileLimits limits) {
  std::string bytes;
  read_pieces(file, limits, [&](std::string_view piece) {
    bytes += piece;
    return true;
  });
  return bytes;
}

}  // namespace ibsmd::config
