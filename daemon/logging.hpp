#pragma once

#include "config/config.hpp"
#include "vendor/log.hpp"

namespace ibsmd::daemon {

// Opens /dev/null in place of any that is closed. Otherwise the next file opened, such as the port, would
// take its number and be sent the log.
void reserve_standard_streams();

// A log on standard error.
Log make_log();

// Sends the log where the settings say, opening a file afresh. If that fails, the log stays where it is
// and says why: a subnet must not go unmanaged for want of a log file. If the file fails later, the log
// moves to standard error, so `log` must stay where it is.
void redirect_log(Log& log, const config::Log& settings);

}  // namespace ibsmd::daemon
