#pragma once

#include "daemon/control/journal.hpp"

namespace ibsmd::control {

// A line of JSON: {"result": {...}} or {"error": "..."}.
using Reply = std::string;

// In bytes. A request must be shorter.
inline constexpr std::size_t kRequestLimit = 4096;

// Heavy work follows every route, which takes long on a large fabric. Light work never waits for it.
enum class Effort : std::uint8_t { kLight, kHeavy };

// Carries out ibsmctl's commands. It knows nothing of sockets, and so runs on virtual time too.
class Controller {
 public:
  Controller(daemon::Daemon& daemon, Log& log) : daemon_(daemon), log_(log), journal_(daemon) {}

  // `request` is a JSON object of strings: "command", and that command's parameters.
  vendor::Task<Reply> answer(std::string request);

  // The rest is for the commands.
  daemon::Daemon& daemon() { return daemon_; }
  Journal& journal() { return journal_; }
  // Null while a plan is being made. Otherwise, held for as long as one is.
  std::shared_ptr<void> claim_planning();
  // Tells the log and the journal what an administrator has done.
  void announce(std::string_view kind, std::string text);
  // Runs `work` as a Job, of which only a few of each effort run at once. What it throws becomes the reply.
  vendor::Task<Reply> beside_reactor(std::function<Reply(const std::stop_token&)> work,
                                     Effort effort = Effort::kLight);

 private:
  daemon::Daemon& daemon_;
  Log& log_;
  Journal journal_;
  std::map<Effort, std::size_t> jobs_;
  std::weak_ptr<void> planning_;
};

}  // namespace ibsmd::control
