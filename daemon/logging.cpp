#include "daemon/logging.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>

namespace ibsmd::daemon {

Log make_log() {
  Log log("ibsmd", std::make_shared<spdlog::sinks::stderr_color_sink_st>());
  log.set_pattern("%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v");
  return log;
}

}  // namespace ibsmd::daemon
