#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>

namespace ibsmd::control {

class Controller;

class SocketError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The control socket. A connection carries one request and one reply, each a line of JSON. The number of
// connections, the size of a request and the time that a client may take are all bounded.
class Server {
 public:
  // Replaces a socket on which nobody listens. Throws SocketError.
  Server(Controller& controller, const std::filesystem::path& path);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

 private:
  class Connection;
  struct Parts;

  void accept();

  std::unique_ptr<Parts> parts_;
};

}  // namespace ibsmd::control
