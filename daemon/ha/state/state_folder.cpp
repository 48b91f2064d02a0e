#include "daemon/ha/state/state_folder.hpp"

#include <cstdio>
#include <fstream>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace ibsmd::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLargestStateFile = std::uintmax_t{512} << 20;

std::string last_error() { return std::generic_category().message(errno); }

std::optional<std::string> read_whole(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) return std::nullopt;
  std::string text(error ? 0 : std::min(size, kLargestStateFile), '\0');
  std::ifstream file(path, std::ios::binary);
  if (error || !file.read(text.data(), static_cast<std::streamsize>(text.size()))) {
    throw std::runtime_error(fmt::format("cannot read {}: {}; mend its permissions, or move it away",
                                         path.string(), error ? error.message() : last_error()));
  }
  return text;
}

bool write_durably(const fs::path& path, ByteView bytes) {
  // It holds keys.
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return false;
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written <= 0) break;
    bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
  const bool is_written = bytes.empty() && ::fsync(file) == 0;
  const int error = errno;
  ::close(file);
  errno = error;
  return is_written;
}

}  // namespace

StateFolder::StateFolder(fs::path folder, fs::path opensm_cache)
    : folder_(std::move(folder)), opensm_cache_(std::move(opensm_cache)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (!error) descriptor_ = ::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) {
    throw std::runtime_error(fmt::format("cannot use the state folder {}: {}; name another with --state-dir",
                                         folder_.string(), error ? error.message() : last_error()));
  }
  // Locking the folder itself needs no room on the disk.
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(descriptor_);
    throw std::runtime_error(fmt::format(
        "another ibsmd uses the state folder {}; give each its own with --state-dir", folder_.string()));
  }
}

StateFolder::~StateFolder() { ::close(descriptor_); }

std::optional<ByteString> StateFolder::File::load() {
  const std::optional<std::string> text = read_whole(name());
  return text ? std::optional(ByteString(text->begin(), text->end())) : std::nullopt;
}

void StateFolder::File::save(ByteView bytes) {
  const std::string fresh = name() + ".new";
  ::unlink(fresh.c_str());
  if (write_durably(fresh, bytes) && std::rename(fresh.c_str(), name().c_str()) == 0 &&
      ::fsync(folder_.descriptor_) == 0)
    return;
  const std::string cause = last_error();
  ::unlink(fresh.c_str());
  throw std::runtime_error(fmt::format("cannot write {}: {}", name(), cause));
}

std::string StateFolder::File::set_aside() {
  std::string aside = name() + ".damaged";
  for (int number = 2; fs::exists(aside); ++number) aside = fmt::format("{}.damaged{}", name(), number);
  if (std::rename(name().c_str(), aside.c_str()) != 0) {
    throw std::runtime_error(
        fmt::format("cannot move the damaged {} aside: {}; remove it", name(), last_error()));
  }
  return aside;
}

void StateFolder::save_view(ByteView bytes) {
  const fs::path path = folder_ / "view";
  ::unlink(path.c_str());
  if (!write_durably(path, bytes)) ::unlink(path.c_str());
}

std::optional<ByteString> StateFolder::take_view() {
  const fs::path path = folder_ / "view";
  const std::optional<std::string> text = ::access(path.c_str(), R_OK) == 0 ? read_whole(path) : std::nullopt;
  // One that cannot be removed would be found again after a crash, when it is out of date.
  if (!text || ::unlink(path.c_str()) != 0) return std::nullopt;
  return ByteString(text->begin(), text->end());
}

std::optional<std::string> StateFolder::read_opensm_file(std::string_view file_name) {
  std::optional<std::string> text = read_whole(folder_ / file_name);
  return text || opensm_cache_.empty() ? text : read_whole(opensm_cache_ / file_name);
}

}  // namespace ibsmd::daemon
