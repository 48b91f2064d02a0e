#pragma once

// The files that ibsmctl itself reads and writes. Failures throw std::runtime_error with the cause.

#include <string>

#include <boost/json/value.hpp>

namespace ibsmd::ctl {

std::string read_upload(const std::string& file);
// Writes the `files` of a bundle as a new tar.gz, by default in the working folder. Gives what is then shown.
boost::json::value write_bundle(const boost::json::value& bundle, std::string file);

}  // namespace ibsmd::ctl
