#include "daemon/logging.hpp"

#include <fcntl.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

namespace ibsmd::daemon {
namespace {

constexpr const char* kLogPattern = "%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v";
constexpr std::size_t kOldLogFiles = 3;

// The journal takes a line's priority from its prefix, and adds the time itself.
class JournalFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& line) override {
    constexpr std::array kPriorities{LOG_DEBUG, LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR, LOG_CRIT};
    fmt::format_to(std::back_inserter(line), "<{}>{}\n", kPriorities.at(message.level), message.payload);
  }
  std::unique_ptr<formatter> clone() const override { return std::make_unique<JournalFormatter>(); }
};

// The variable alone proves nothing: children inherit it, whatever becomes of their streams.
bool leads_to_journal(std::FILE* stream) {
  const char* const journal = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return journal != nullptr && fstat(fileno(stream), &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == journal;
}

spdlog::sink_ptr open_stream_sink(std::FILE* stream) {
  using Sink = spdlog::sinks::ansicolor_sink<spdlog::details::console_nullmutex>;
  auto sink = std::make_shared<Sink>(stream, spdlog::color_mode::automatic);
  sink->set_pattern(kLogPattern);
  if (leads_to_journal(stream)) sink->set_formatter(std::make_unique<JournalFormatter>());
  return sink;
}

spdlog::sink_ptr open_sink(const config::Log& settings) {
  if (settings.file.empty() || settings.file == "stderr") return open_stream_sink(stderr);
  if (settings.file == "stdout") return open_stream_sink(stdout);

  // Rotation renames, which must never befall /dev/null or a link such as /dev/stdout.
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(settings.file, ignored);
  spdlog::sink_ptr sink;
  if (exists(status) && !is_regular_file(status)) {
    sink = std::make_shared<spdlog::sinks::basic_file_sink_st>(settings.file);
  } else {
    sink = std::make_shared<spdlog::sinks::rotating_file_sink_st>(
        settings.file, std::size_t{settings.max_megabytes} << 20, kOldLogFiles);
  }
  sink->set_pattern(kLogPattern);
  return sink;
}

}  // namespace

void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // A new descriptor takes the lowest free number.
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) return;
  }
}

Log make_log() {
  Log log("ibsmd", open_stream_sink(stderr));
  log.flush_on(spdlog::level::trace);
  return log;
}

void redirect_log(Log& log, const config::Log& settings) {
  // A sink that has failed is not safe to keep: one that cannot rotate goes on to write to a null FILE.
  log.set_error_handler([&log](const std::string& cause) {
    log.sinks().front() = open_stream_sink(stderr);
    log.error("log.file cannot be written, so the log goes on here until a reload: {}", cause);
  });
  try {
    log.sinks().front() = open_sink(settings);
  } catch (const spdlog::spdlog_ex& error) {
    log.error("log.file cannot be used, so the log goes on here: {}", error.what());
  }
}

}  // namespace ibsmd::daemon
