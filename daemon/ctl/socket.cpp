#include <array>
#include <system_error>

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/ctl/client.hpp"

namespace ibsmd::ctl {
namespace {

struct OwnedSocket {
  OwnedSocket() = default;
  ~OwnedSocket() { ::close(descriptor); }
  OwnedSocket(const OwnedSocket&) = delete;
  OwnedSocket& operator=(const OwnedSocket&) = delete;

  int descriptor = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

std::string explain(int error, const Destination& destination) {
  switch (error) {
    case ENOENT:
      return "there is no such socket; start ibsmd, or give --socket";
    case ECONNREFUSED:
      return "nothing listens there; start ibsmd";
    case EACCES:
      return "permission denied; run as root, or join the socket's group";
    case EAGAIN:
      return fmt::format("no answer in {} s", destination.patience.count());
    case ECONNRESET:
      return "it closed the connection; it may have stopped";
    default:
      return std::generic_category().message(error);
  }
}

[[noreturn]] void cannot_reach(const Destination& destination, int error) {
  throw Unreachable(
      fmt::format("cannot reach ibsmd at {}: {}", destination.socket, explain(error, destination)));
}

}  // namespace

std::string ask_over_socket(const Destination& destination, const std::string& request) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (destination.socket.size() >= sizeof address.sun_path) cannot_reach(destination, ENAMETOOLONG);
  destination.socket.copy(address.sun_path, destination.socket.size());

  const OwnedSocket socket;
  const timeval patience{.tv_sec = destination.patience.count()};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket.descriptor, SOL_SOCKET, option, &patience, sizeof patience);
  if (::connect(socket.descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::send(socket.descriptor, request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    cannot_reach(destination, errno);
  }

  std::string reply;
  std::array<char, 65536> piece{};
  while (!reply.ends_with('\n')) {
    const ssize_t size = ::recv(socket.descriptor, piece.data(), piece.size(), 0);
    if (size > 0)
      reply.append(piece.data(), size);
    else if (size == 0 || errno != EINTR)
      cannot_reach(destination, size == 0 ? ECONNRESET : errno);
  }
  return reply;
}

}  // namespace ibsmd::ctl
