#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

#include <gtest/gtest.h>
#include <unistd.h>

namespace ibsmd::config {

// A temporary file with the given content.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view content) {
    close(mkstemp(path_.data()));
    write(content);
  }
  ~ScratchFile() { unlink(path_.c_str()); }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  const std::string& path() const { return path_; }
  void write(std::string_view content) const { std::ofstream(path_, std::ios::binary) << content; }

 private:
  std::string path_ = testing::TempDir() + "ibsmd-XXXXXX";
};

}  // namespace ibsmd::config
