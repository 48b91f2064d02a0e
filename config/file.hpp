#pragma once

// Reading the files that an administrator names, any of which may be a pipe or a device.

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace ibsmd::config {

struct FileLimits {
  std::size_t mebibytes = 16;
  std::chrono::seconds patience{5};  // for a pipe or a device to come to its end
};

// Gives `take` the bytes in pieces, until it returns false. Throws Error if the file is unreadable or passes
// a limit.
void read_pieces(const std::filesystem::path& file, FileLimits limits,
                 const std::function<bool(std::string_view)>& take);

// The same, all at once.
std::string read_bytes(const std::filesystem::path& file, FileLimits limits = {});

}  // namespace ibsmd::config
