#include "daemon/process.hpp"

#include <array>
#include <system_error>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/signals.hpp"

namespace ibsmd::daemon {
namespace {

void write_file_with(const std::filesystem::path& file, std::string_view text, int flags, mode_t mode) {
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);
  const bool is_written =
      descriptor >= 0 && ::write(descriptor, text.data(), text.size()) == std::ssize(text);
  const int error = errno;
  if (descriptor >= 0) ::close(descriptor);
  if (!is_written) throw std::system_error(error, std::generic_category(), "cannot write " + file.string());
}

[[noreturn]] void wait_for_start(pid_t child, int from_child) {
  release_signals();
  if (char started = 0; ::read(from_child, &started, 1) == 1) std::_Exit(EXIT_SUCCESS);
  int status = 0;
  std::_Exit(::waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

}  // namespace

Process::Process(const config::Process& settings)
    : settings_(std::getenv("NOTIFY_SOCKET") == nullptr ? settings : config::Process()) {
  if (!settings_.background) return;
  std::array<int, 2> ends{};
  const pid_t child = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot go into the background");
  ::close(ends.at(child == 0 ? 0 : 1));
  if (child != 0) wait_for_start(child, ends[0]);
  ::setsid();
  to_parent_ = ends[1];
}

Process::~Process() {
  std::error_code ignored;
  if (has_announced_ && std::filesystem::is_regular_file(settings_.pid_file, ignored))
    std::filesystem::remove(settings_.pid_file, ignored);
}

void Process::announce_start() {
  if (has_announced_) return;
  if (!settings_.pid_file.empty())
    write_file_with(settings_.pid_file, fmt::format("{}\n", ::getpid()), O_TRUNC | O_NOFOLLOW | O_NONBLOCK,
                    0644);
  has_announced_ = true;
  if (!settings_.background) return;
  const int null = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null, stream);
  ::close(null);
  std::ignore = ::write(to_parent_, "", 1);
  ::close(to_parent_);
}

void write_new_file(const std::filesystem::path& file, std::string_view text) {
  write_file_with(file, text, O_EXCL, 0640);
}

}  // namespace ibsmd::daemon
