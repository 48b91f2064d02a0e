#include "daemon/ctl/server/server.hpp"

#include <algorithm>
#include <list>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <sys/stat.h>

#include "daemon/control/controller.hpp"

namespace ibsmd::control {
namespace {

namespace asio = boost::asio;
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Unix = asio::local::stream_protocol;
using ErrorCode = boost::system::error_code;

// Each follower of events holds one. This leaves half of the usual 1,024 descriptors for other work.
constexpr std::size_t kMostConnections = 512;
// Of those, the ones that have not yet sent a request. The oldest makes way for a new one.
constexpr std::ptrdiff_t kMostSilentConnections = 64;
// For the whole request, and for each piece of the reply.
constexpr auto kClientPatience = 5s;
constexpr auto kAcceptPause = 100ms;
constexpr mode_t kOwnerAndGroup = 0660;

[[noreturn]] void cannot_listen(const fs::path& path, std::string_view cause) {
  throw SocketError(fmt::format("cannot make the control socket {}: {}", path.string(), cause));
}

void remove_if_stale(asio::io_context& io, const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status)) return;
  if (!fs::is_socket(status))
    cannot_listen(path, "a file of that name is in the way; move it, or give --socket");
  // Asio's own connect would wait for a listener whose queue is full.
  const Unix::endpoint address(path.string());
  Unix::socket probe(io, Unix());
  probe.native_non_blocking(true);
  if (::connect(probe.native_handle(), address.data(), static_cast<socklen_t>(address.size())) == 0 ||
      errno == EAGAIN)
    cannot_listen(path, "another program listens there; stop it, or give --socket");
  if (errno == ECONNREFUSED) fs::remove(path, ignored);
}

Unix::acceptor listen_at(asio::io_context& io, const fs::path& path) {
  constexpr std::size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;
  if (path.native().size() > kLongestPath)
    cannot_listen(path, fmt::format("the path is longer than {} bytes; give a shorter one with --socket",
                                    kLongestPath));
  try {
    remove_if_stale(io, path);
    Unix::acceptor acceptor(io, Unix());
    acceptor.bind(path.string());
    // Nobody can connect before listen(), whatever the umask allowed until now.
    if (::chmod(path.c_str(), kOwnerAndGroup) != 0)
      cannot_listen(path, std::generic_category().message(errno));
    acceptor.listen();
    return acceptor;
  } catch (const boost::system::system_error& error) {
    cannot_listen(path, error.code().message());
  }
}

std::string user_of(Unix::socket& socket) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  ::getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return fmt::format("uid {}", peer.uid);
}

}  // namespace

// The server owns it; pending reads and writes hold it only weakly.
class Server::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Unix::socket socket, vendor::Reactor& reactor, Controller& controller)
      : socket_(std::move(socket)), controller_(controller), deadline_(reactor) {}

  void start(std::function<void()> destroy) {
    destroy_ = std::move(destroy);
    deadline_.start(kClientPatience, destroy_);
    asio::async_read_until(socket_, asio::dynamic_buffer(*text_, kRequestLimit), '\n',
                           then(&Connection::on_request));
  }

  bool is_silent() const { return is_silent_; }

 private:
  using Step = void (Connection::*)(std::size_t);

  std::function<void(const ErrorCode&, std::size_t)> then(Step step) {
    return [weak = weak_from_this(), text = text_, step](const ErrorCode& error, std::size_t size) {
      const auto self = weak.lock();
      // A request that fills the buffer is passed on too, and refused with the reason.
      const bool has_failed = error && error != asio::error::not_found;
      if (self) has_failed ? self->destroy_() : std::invoke(step, *self, size);
    };
  }

  void on_request(std::size_t /*size*/) {
    is_silent_ = false;
    const std::size_t line = std::min(text_->find('\n'), text_->size());
    const std::size_t upload = upload_size(std::string_view(*text_).substr(0, line));
    const std::size_t held = text_->size();
    text_->resize(upload == 0 ? line : line + 1 + upload);
    if (held >= text_->size()) return on_whole_request(0);
    asio::async_read(socket_, asio::buffer(*text_) + held, then(&Connection::on_whole_request));
  }

  void on_whole_request(std::size_t /*size*/) {
    deadline_.cancel();
    answering_ = answer(std::move(*text_));
  }

  // It runs to its end even if the client leaves, so that no action is left half done.
  vendor::Task<> answer(std::string request) {
    *text_ = co_await controller_.answer(std::move(request), user_of(socket_));
    send_more(0);
  }

  void send_more(std::size_t just_sent) {
    sent_ += just_sent;
    if (sent_ == text_->size()) return destroy_();
    deadline_.start(kClientPatience, destroy_);
    socket_.async_write_some(asio::buffer(*text_) + sent_, then(&Connection::send_more));
  }

  Unix::socket socket_;
  Controller& controller_;
  std::function<void()> destroy_;
  std::shared_ptr<std::string> text_ = std::make_shared<std::string>();  // the request, then the reply
  std::size_t sent_ = 0;
  bool is_silent_ = true;
  vendor::Timer deadline_;
  vendor::Task<> answering_;
};

struct Server::Parts {
  Parts(Controller& commands, const fs::path& socket_path)
      : reactor(commands.daemon().reactor()),
        path(socket_path),
        acceptor(listen_at(reactor.io(), path)),
        controller(commands) {}

  vendor::Reactor& reactor;
  fs::path path;
  Unix::acceptor acceptor;
  Controller& controller;
  vendor::Timer pause{reactor};
  std::list<std::shared_ptr<Connection>> connections;
};

Server::Server(Controller& controller, const fs::path& path)
    : parts_(std::make_unique<Parts>(controller, path)) {
  accept();
}

Server::~Server() {
  std::error_code ignored;
  fs::remove(parts_->path, ignored);
}

// Clients beyond the limit wait in the kernel's queue.
void Server::accept() {
  if (parts_->connections.size() >= kMostConnections)
    return parts_->pause.start(kAcceptPause, [this] { accept(); });
  parts_->acceptor.async_accept([this](const ErrorCode& error, Unix::socket socket) {
    if (error == asio::error::operation_aborted) return;
    if (error) return parts_->pause.start(kAcceptPause, [this] { accept(); });
    auto& connections = parts_->connections;
    if (std::ranges::count_if(connections, &Connection::is_silent) >= kMostSilentConnections)
      connections.erase(std::ranges::find_if(connections, &Connection::is_silent));
    connections.push_back(
        std::make_shared<Connection>(std::move(socket), parts_->reactor, parts_->controller));
    connections.back()->start(
        [&connections, added = std::prev(connections.end())] { connections.erase(added); });
    accept();
  });
}

}  // namespace ibsmd::control
