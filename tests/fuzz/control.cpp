// A request on each line. One that follows an ampersand is not waited for before the next.

#include "tests/fuzz/control.hpp"

#include <boost/json/parse.hpp>

#include "daemon/http/metrics_page.hpp"

namespace ibsmd::fuzz {
namespace {

void require_sound_json(std::string_view request, const std::string& reply) {
  boost::json::error_code error;
  const boost::json::value parsed = boost::json::parse(reply, error);
  const boost::json::object* const object = parsed.if_object();
  require(reply.find('\n') + 1 == reply.size() && object != nullptr && object->size() == 1 &&
              (object->contains("result") || object->contains("error")),
          "a reply is one line of JSON, with a result or an error", reply);
  // A job turns any exception into an error.
  for (const std::string_view sign : {"optional access", "std::", "::at", "::_M_", "basic_string"}) {
    require(reply.find(sign) == std::string::npos || request.find(sign) != std::string::npos ||
                object->contains("result"),
            "no error is a library's exception", reply);
  }
}

}  // namespace

void Console::send(std::string_view request) {
  pending_.emplace_back(request, controller_.answer(std::string(request)));
}

void Console::require_sound_replies() {
  for (auto& entry : pending_) {
    const bool has_ended = run_until(sm_.world(), [&] { return !entry.second.running(); }, 5min);
    require(has_ended, "every request is answered", entry.first);
    require_sound_json(entry.first, entry.second.await_resume());
  }
  pending_.clear();
}

void Console::ask_everything() {
  for (const char* const command :
       {"status", "problems", "nodes", "links", "partitions", "groups", "topology", "map", "events", "ports",
        "top", "cabling check", "export slurm"})
    send(fmt::format(R"({{"command":"{}"}})", command));
  send(R"({"command":"route","from":"h0","to":"h1"})");
  send(R"({"command":"diagnose","hosts":"h[0-3]"})");
  send(R"({"command":"what-if","target":"spine0"})");
  require_sound_replies();
  for (daemon::MetricsPage page(sm_.daemon()); !page().empty();) {
  }
}

void fuzz_control(std::string_view input) {
  constexpr int kMostRequests = 24;
  config::Config config = config_with(kWithTenants);
  config.election.priority = 1;
  support::World world(small_fabric());
  Tapped sm(world, world.fabric().endport("h0"), config);
  sm.require_master();
  // A second daemon doubles the cost.
  std::optional<Tapped> standby;
  if (input.find("handover") != std::string_view::npos) {
    standby.emplace(world, world.fabric().endport("h3"), config_with(kWithTenants));
    run_for(world, 200ms);
  }
  {
    Console console(sm);
    for (int count = 0; count < kMostRequests && !input.empty(); ++count) {
      const std::string_view line = input.substr(0, input.find('\n'));
      input.remove_prefix(std::min(input.size(), line.size() + 1));
      console.send(line.substr(line.starts_with('&') ? 1 : 0));
      if (!line.starts_with('&')) console.require_sound_replies();
    }
    console.require_sound_replies();
  }
  if (standby) standby->require_clean_stop();
  sm.require_recovery();
  sm.require_clean_stop();
}

}  // namespace ibsmd::fuzz
