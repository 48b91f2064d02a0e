#pragma once

#include <filesystem>

#include <boost/json/value.hpp>

namespace ibsmd::ctl {

// Writes the three files of `export opensm-dumps`, each whole or not at all. Gives what is then shown.
// Throws std::runtime_error with the cause.
boost::json::value write_opensm_dumps(const boost::json::value& dumps, const std::filesystem::path& folder);

}  // namespace ibsmd::ctl
