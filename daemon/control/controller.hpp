#pragma once

#include "daemon/commands/usage.hpp"
#include "daemon/daemon.hpp"

namespace ibsmd::control {

// A request as a transport receives it: "command", and that command's parameters, by name. The bytes
// of an Upload are under "upload".
using Arguments = std::map<std::string, std::string, std::less<>>;

// Why a request was refused.
enum class Grounds : std::uint8_t {
  kRequest,
  kMissing,  // it names something that does not exist
  kPassing,  // it may succeed later, or on the master
};

struct Reply {
  // The result, or the reason of a refusal. A job has written it out, since it may be long.
  std::string json;
  bool is_refusal = false;
  Grounds grounds = Grounds::kRequest;
};

// In bytes. A request's line must be shorter.
inline constexpr std::size_t kRequestLimit = 65536;
// How many bytes follow that line: the number in its "upload".
std::size_t upload_size(std::string_view line);

// Heavy work follows every route, which takes long on a large fabric. Light work never waits for it.
enum class Effort : std::uint8_t { kLight, kHeavy };

// Carries out ibsmctl's commands. It knows nothing of sockets, and so runs on virtual time too.
class Controller {
 public:
  Controller(daemon::Daemon& daemon, Log& log) : daemon_(daemon), log_(log) {}

  // `caller` says who asks, for the events.
  vendor::Task<Reply> carry_out(Arguments arguments, std::string caller = "ibsmd");
  // The same, from a line of JSON and its upload, to a line of JSON: {"result": {...}} or {"error": "..."}.
  vendor::Task<std::string> answer(std::string request, std::string caller = "ibsmd");

  // The rest is for the commands.
  daemon::Daemon& daemon() { return daemon_; }
  daemon::Journal& journal() { return daemon_.journal(); }
  Log& log() { return log_; }
  // Work of which only one may be under way. Null if one is; otherwise, held for as long as it is.
  enum class Turn : std::uint8_t { kPlanning, kTenants };
  std::shared_ptr<void> claim(Turn turn);
  // Throws Refusal unless this daemon can run such a command now.
  void check_role(const Usage& command) const;
  // Tells the log and the journal what an administrator has done.
  void announce(std::string_view kind, std::string text);
  // Runs `work` as a Job, of which only a few of each effort run at once. What it throws becomes the reply.
  vendor::Task<Reply> beside_reactor(std::function<Reply(const std::stop_token&)> work,
                                     Effort effort = Effort::kLight);

 private:
  daemon::Daemon& daemon_;
  Log& log_;
  std::map<Effort, std::size_t> jobs_;
  std::map<Turn, std::weak_ptr<void>> turns_;
};

}  // namespace ibsmd::control
