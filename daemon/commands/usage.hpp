// The terms in which a command describes itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/fwd.hpp>

namespace ibsmd::vendor {
template <class T>
class Task;
}  // namespace ibsmd::vendor

namespace ibsmd::control {

// Only the daemon has these.
class Controller;
struct Reply;
using Running = vendor::Task<Reply>;
using Json = boost::json::value;

// Each asks more than the one before, except that an observer has a view without being master.
enum class Needs : std::uint8_t { kNothing, kRole, kMaster, kView, kRoutes };
// A client waits longer for a slow command.
enum class Pace : std::uint8_t { kQuick, kSlow };

struct Usage {
  std::string_view name;
  Needs needs;
  Pace pace;
  std::string_view summary;
  std::string_view example;
};

// A parameter's type says how it is given: a std::string is required, a bool is a flag, and these may be
// left out.
using Text = std::optional<std::string>;
using Number = std::optional<std::uint64_t>;
using Path = std::optional<std::filesystem::path>;
// All the rest of the command line. In a request, each is a line.
using Words = std::vector<std::string>;
// A file that the client reads and sends, since the daemon's sandbox may hide it. A request has at most one.
struct UploadedFile {
  std::string name;
  std::string bytes;
};
using Upload = std::optional<UploadedFile>;
inline constexpr std::size_t kUploadLimit = std::size_t{64} << 20;

// In place of the help of a parameter that the command line does not offer.
inline constexpr std::string_view kNotForPeople;

// Calls add(member, spelling, help) for each parameter.
void for_each_parameter(auto& command, auto add) {
  if constexpr (requires { command.parameters(add); }) command.parameters(add);
}

// A parameter's name in a request: "last" for "--last".
std::string name_in_request(std::string_view spelling);

namespace command {

using enum Needs;
using enum Pace;

inline constexpr std::string_view kTargetHelp = "A switch, or a cable by either end: 'leaf1[6]'.";

}  // namespace command
}  // namespace ibsmd::control
