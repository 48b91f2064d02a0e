#include "daemon/control/controller.hpp"

#include "config/text.hpp"
#include "daemon/control/running.hpp"
#include "daemon/version/version.hpp"
#include "sm/election/rules.hpp"
#include "vendor/job.hpp"

namespace ibsmd::control {
namespace {

using vendor::Task;

constexpr std::size_t kMostJobs = 2;
constexpr std::chrono::minutes kLongestWaitForJob{1};

// Text is made printable, so a name matches whether it is typed as it is or as it is shown.
void take(std::string& member, const std::string& given) { member = printable(given); }
void take(Text& member, const std::string& given) { member = printable(given); }
void take(Path& member, const std::string& given) { member = given; }
void take(Upload& member, const std::string& given) { member = {printable(given)}; }
void take(Words& member, const std::string& given) {
  for (const std::string_view word : config::split(given, "\n")) member.push_back(printable(word));
}
void take(bool& member, const std::string& /*given*/) { member = true; }
void take(Number& member, const std::string& given) {
  member = parse_number(given);
  if (!member) throw Refusal("'{}' is not a number that ibsmd can take", printable(given));
}

// The request lives for as long as it runs.
Task<Reply> keep_running(Controller& controller, auto request) {
  Running running;
  try {
    running = request.run(controller);
  } catch (const Refusal& refusal) {
    co_return failure(refusal);
  }
  co_return co_await running;
}

}  // namespace

void Controller::check_role(const Usage& command) const {
  const sm::SubnetManager& manager = daemon_.manager();
  if (daemon_.is_stopping()) throw Refusal(Grounds::kPassing, "ibsmd is stopping");
  if (daemon_.is_observer() && command.needs != Needs::kNothing) {
    if (command.needs != Needs::kView)
      throw Refusal("{} needs a subnet manager, and this ibsmd only observes", command.name);
    if (!manager.view())
      throw Refusal(Grounds::kPassing,
                    "{} needs the fabric, which has not been read yet; see `ibsmctl problems`", command.name);
    return;
  }
  if (command.needs >= Needs::kMaster && manager.state() != wire::SmState::kMaster) {
    std::string remedy = "no master is known yet";
    for (const wire::SmInfo& peer : manager.managers()) {
      if (peer[wire::SmInfo::kState] == wire::SmState::kMaster)
        remedy = "run it on " + manager.name_of_manager(peer[wire::SmInfo::kGuid]);
    }
    throw Refusal(Grounds::kPassing, "{} needs the master, and this SM is {}; {}", command.name,
                  sm::name_of(manager.state()), remedy);
  }
  if (command.needs >= Needs::kView && !manager.view())
    throw Refusal(Grounds::kPassing, "{} needs routes, and none are programmed yet; see `ibsmctl problems`",
                  command.name);
}

Task<Reply> Controller::carry_out(Arguments arguments, std::string caller) {
  const auto named = arguments.find("command");
  const std::string name = named != arguments.end() ? printable(named->second) : "";
  std::optional<Running> running;
  try {
    command::for_each([&]<class Request>(Request request) {
      if (Request::kUsage.name != name) return;
      check_role(Request::kUsage);
      if constexpr (requires { request.caller; }) request.caller = caller;
      for_each_parameter(
          request, [&]<class Member>(Member& member, std::string_view spelling, std::string_view /*help*/) {
            const auto given = arguments.find(name_in_request(spelling));
            if (given == arguments.end()) return;
            take(member, given->second);
            if constexpr (std::is_same_v<Member, Upload>) member->bytes = std::move(arguments["upload"]);
          });
      running = keep_running(*this, std::move(request));
    });
    if (!running) throw Refusal("ibsmd {} has no command '{}'", version(), name);
    Running& reply = *running;
    co_return co_await reply;
  } catch (const Refusal& refusal) {
    co_return failure(refusal);
  }
}

Task<std::string> Controller::answer(std::string request, std::string caller) {
  Arguments arguments;
  try {
    arguments = parse_request(std::exchange(request, {}));
  } catch (const Refusal& refusal) {
    co_return line_of(failure(refusal));
  }
  if (const auto user = arguments.find("sudo_user"); user != arguments.end())
    caller += fmt::format(", for {:.32}", printable(user->second));
  Task<Reply> reply = carry_out(std::move(arguments), std::move(caller));
  co_return line_of(co_await reply);
}

std::shared_ptr<void> Controller::claim(Turn turn) {
  if (!turns_[turn].expired()) return nullptr;
  const auto held = std::make_shared<bool>();
  turns_[turn] = held;
  return held;
}

void Controller::announce(std::string_view kind, std::string text) {
  log_.info("ibsmctl: {}", text);
  journal().record(kind, std::move(text));
}

Task<Reply> Controller::beside_reactor(std::function<Reply(const std::stop_token&)> work, Effort effort) {
  std::size_t& jobs = jobs_[effort];
  const auto has_room = [&jobs] { return jobs < kMostJobs; };
  Task<bool> admission = journal().wait_until(has_room, kLongestWaitForJob);
  if (const bool is_admitted = co_await admission; !is_admitted)
    co_return failure("ibsmd is busy with other requests; try again", Grounds::kPassing);
  Reply reply;
  const auto guarded = [&](const std::stop_token& stop) {
    // No question about the subnet is worth its manager.
    try {
      reply = work(stop);
    } catch (const Refusal& refusal) {
      reply = failure(refusal);
    } catch (const std::exception& error) {
      reply = failure(error.what());
    }
  };
  ++jobs;
  vendor::Job job(daemon_.reactor(), guarded);
  co_await job.finished();
  --jobs;
  journal().wake();
  co_return reply;
}

}  // namespace ibsmd::control
