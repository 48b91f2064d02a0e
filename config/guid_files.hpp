#pragma once

#include <filesystem>
#include <vector>

#include "vendor/wire/types.hpp"

namespace ibsmd::config {

// A GUID at the start of each line. Throws Error, with every mistake.
std::vector<Guid> read_guid_list(const std::filesystem::path& file);

}  // namespace ibsmd::config
