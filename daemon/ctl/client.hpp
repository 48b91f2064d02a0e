#pragma once

#include <chrono>
#include <functional>
#include <iosfwd>
#include <span>
#include <stdexcept>
#include <string>

namespace ibsmd::ctl {

// As monitoring plugins have them: OK, WARNING, CRITICAL and UNKNOWN.
enum ExitCode : std::uint8_t { kWell = 0, kHasProblems = 1, kUnreachable = 2, kRefused = 3 };

class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Destination {
  std::string socket = "/var/lib/ibsmd/control.sock";
  std::chrono::seconds patience{};
};

// Gives the daemon's reply to a request. Throws Unreachable.
using Transport = std::function<std::string(const Destination&, const std::string& request)>;
std::string ask_over_socket(const Destination& destination, const std::string& request);

// The whole of ibsmctl. `arguments` is main's argv.
ExitCode run(std::span<const char* const> arguments, const Transport& ask, std::ostream& out,
             std::ostream& errors);

}  // namespace ibsmd::ctl
