#pragma once

#include "vendor/log.hpp"

namespace ibsmd::daemon {

// A log on standard error.
Log make_log();

}  // namespace ibsmd::daemon
