#include "daemon/signals.hpp"

#include <csignal>
#include <system_error>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <sys/signalfd.h>

namespace ibsmd::daemon {
namespace {

sigset_t handled_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

int open_signal_descriptor() {
  const sigset_t signals = handled_signals();
  const int descriptor = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot receive signals");
  return descriptor;
}

}  // namespace

void hold_signals() {
  const sigset_t signals = handled_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A log whose reader has gone must not take the subnet's manager with it.
  std::signal(SIGPIPE, SIG_IGN);
  // Nor must a limit on the size of files: the write fails instead, as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

void release_signals() {
  const sigset_t signals = handled_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

struct SignalReceiver::Descriptor {
  boost::asio::posix::stream_descriptor stream;
  signalfd_siginfo received{};
};

SignalReceiver::SignalReceiver(vendor::Reactor& reactor, std::function<void()> on_stop,
                               std::function<void()> on_reload)
    : descriptor_(new Descriptor{{reactor.io(), open_signal_descriptor()}}),
      on_stop_(std::move(on_stop)),
      on_reload_(std::move(on_reload)) {
  receive();
}

SignalReceiver::~SignalReceiver() = default;

void SignalReceiver::receive() {
  const auto buffer = boost::asio::buffer(&descriptor_->received, sizeof descriptor_->received);
  descriptor_->stream.async_read_some(buffer, [this](const boost::system::error_code& error, std::size_t) {
    if (error) return;
    descriptor_->received.ssi_signo == SIGHUP ? on_reload_() : on_stop_();
    receive();
  });
}

}  // namespace ibsmd::daemon
