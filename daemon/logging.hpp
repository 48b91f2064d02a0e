#pragma once

#include "config/config.hpp"
#include "vendor/log.hpp"

namespace ibsmd::daemon {

// A log on standard error.
Log make_log();

// Sends the log where the settings say, opening a file afresh. If that fails, the log stays where it is
// and says why: a subnet must not go unmanaged for want of a log file.
void redirect_log(Log& log, const config::Log& settings);

}  // namespace ibsmd::daemon
