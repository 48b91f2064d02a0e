#pragma once

#include <string>
#include <string_view>

namespace ibsmd {

std::string_view version();
// Empty if the sources came from neither a git checkout nor its archive.
std::string_view commit();

inline std::string version_and_commit() {
  return std::string(version()) + (commit().empty() ? "" : " (commit " + std::string(commit()) + ")");
}

}  // namespace ibsmd
