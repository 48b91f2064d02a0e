#include "daemon/logging.hpp"

#include <future>
#include <mutex>
#include <thread>

#include <fcntl.h>
#include <spdlog/async_logger.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/sinks/syslog_sink.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

namespace ibsmd::daemon {
namespace {

constexpr const char* kLogPattern = "%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v";
constexpr std::size_t kOldLogFiles = 3;
constexpr std::chrono::seconds kLastLinesPatience{2};
// The reactor points `stderr` elsewhere while it mutes libibumad, so the writer's thread must not read that.
std::FILE* const kStandardError = stderr;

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

spdlog::sink_ptr open_sink(const config::Log& settings, Logging::Usual usual) {
  if (settings.file.empty() && usual == Logging::Usual::kSyslog)
    return std::make_shared<spdlog::sinks::syslog_sink_st>("ibsmd", LOG_PID, LOG_DAEMON,
                                                           /*enable_formatting=*/false);
  if (settings.file.empty() || settings.file == "stderr") return open_stream_sink(kStandardError);
  if (settings.file == "stdout" || settings.file == "-") return open_stream_sink(stdout);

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

// The far end of the queue. All but redirect() runs on the writer's thread.
class Logging::Outlet final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  Outlet(spdlog::details::thread_pool& queue, Usual usual) : queue_(queue), usual_(usual) {}

  // It takes effect at the next flush, which keeps its place among the lines.
  void redirect(const config::Log& settings) {
    const std::scoped_lock lock(wanted_mutex_);
    wanted_ = settings;
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (const std::size_t dropped = queue_.overrun_counter(); dropped != reported_drops_) {
      flush_();  // one may be among those dropped
      const std::size_t count = dropped - std::exchange(reported_drops_, dropped);
      say(spdlog::level::warn,
          fmt::format("{} lines were dropped, because the log was not taken as fast as it "
                      "was written",
                      count));
    }
    write(message);
  }

  void flush_() override {
    std::unique_lock lock(wanted_mutex_);
    const std::optional<config::Log> wanted = std::exchange(wanted_, std::nullopt);
    lock.unlock();
    try {
      if (wanted) sink_ = open_sink(*wanted, usual_);
    } catch (const spdlog::spdlog_ex& error) {
      say(spdlog::level::err,
          fmt::format("log.file cannot be used, so the log goes on here: {}", error.what()));
    }
  }

  void say(spdlog::level::level_enum level, const std::string& text) { write({"ibsmd", level, text}); }

  void write(const spdlog::details::log_msg& message) {
    try {
      sink_->log(message);
      sink_->flush();
    } catch (const spdlog::spdlog_ex& error) {
      // A sink that has failed is not safe to keep: one that cannot rotate goes on to write to a null FILE.
      sink_ = open_sink({}, usual_);
      say(spdlog::level::err,
          fmt::format("log.file cannot be written, so the log goes on here until a reload: {}",
                      error.what()));
      sink_->log(message);
    }
  }

  spdlog::details::thread_pool& queue_;
  Usual usual_;
  spdlog::sink_ptr sink_ = open_sink({}, usual_);
  std::size_t reported_drops_ = 0;
  std::mutex wanted_mutex_;
  std::optional<config::Log> wanted_;
};

struct Logging::Writer {
  explicit Writer(Usual usual) : outlet(std::make_shared<Outlet>(*queue, usual)) {}

  std::shared_ptr<spdlog::details::thread_pool> queue =
      std::make_shared<spdlog::details::thread_pool>(kMostWaitingLines, 1);
  std::shared_ptr<Outlet> outlet;
};

Logging::Logging(Usual usual)
    : writer_(std::make_unique<Writer>(usual)),
      log_(std::make_shared<spdlog::async_logger>("ibsmd", writer_->outlet, writer_->queue,
                                                  spdlog::async_overflow_policy::overrun_oldest)) {}

Logging::~Logging() { finish(); }

void Logging::redirect(const config::Log& settings) {
  writer_->outlet->redirect(settings);
  log_->flush();
}

std::uint64_t Logging::dropped_lines() const { return writer_->queue->overrun_counter(); }

bool Logging::finish() {
  if (!writer_) return true;
  // Destroying the queue waits for every line, which may be for ever.
  std::packaged_task<void()> drain([writer = std::move(writer_)]() mutable { writer.reset(); });
  const std::future<void> drained = drain.get_future();
  std::thread thread(std::move(drain));
  const bool is_drained = drained.wait_for(kLastLinesPatience) == std::future_status::ready;
  is_drained ? thread.join() : thread.detach();
  return is_drained;
}

}  // namespace ibsmd::daemon
