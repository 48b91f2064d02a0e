#include "daemon/ctl/client.hpp"

#include <filesystem>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "daemon/ctl/catalogue.hpp"
#include "daemon/ctl/table.hpp"

namespace ibsmd::ctl {
namespace {

constexpr std::chrono::seconds kPatience{30};
constexpr std::chrono::seconds kPatienceWithSlowCommands{300};
// The daemon holds a follower's request this long when nothing happens.
constexpr std::chrono::seconds kLongestWaitForEvent{5};
constexpr const char* kFooter =
    R"(A node is given by its name, GUID or LID; a cable by either end, as 'leaf1[6]'.

Examples:
  ibsmctl status
  ibsmctl route h0 h31
  ibsmctl what-if spine1
  ibsmctl drain 'leaf1[6]'
  ibsmctl drain --help

Exit codes: 0 all is well; 1 status or problems found problems; 2 ibsmd cannot be reached;
3 the command was refused or mistyped.)";

struct Invocation {
  Destination destination;
  bool wants_json = false;
  const Command* command = nullptr;
  json::object request;
};

void add_parameter(CLI::App& app, const Parameter& parameter, json::object& request) {
  const std::string name = control::name_in_request(parameter.spelling);
  // The daemon has another working folder.
  const auto keep = [&request, name,
                     is_path = parameter.kind == Parameter::Kind::kPath](const std::string& text) {
    request[name] = is_path ? std::filesystem::absolute(text).string() : text;
  };
  if (parameter.kind == Parameter::Kind::kFlag) {
    app.add_flag_callback(parameter.spelling, [keep] { keep(""); }, parameter.help);
    return;
  }
  // An unset shell variable must not quietly select a default.
  const bool is_number = parameter.kind == Parameter::Kind::kNumber;
  const auto check = [is_number](const std::string& text) -> std::string {
    if (is_number && text.find_first_not_of("0123456789") != std::string::npos) return "give a whole number";
    return text.empty() ? "it is empty" : "";
  };
  app.add_option_function<std::string>(parameter.spelling, keep, parameter.help)
      ->type_name(is_number ? "N" : "TEXT")
      ->check(check)
      ->required(parameter.kind == Parameter::Kind::kRequired);
}

void describe_usage(CLI::App& app, const std::vector<Command>& commands, Invocation& call) {
  Destination& destination = call.destination;
  app.set_version_flag("--version", "ibsmctl " IBSMD_VERSION);
  app.add_option("--socket", destination.socket,
                 "ibsmd's control socket. Default: " + destination.socket + ".")
      ->type_name("PATH")
      ->envname("IBSMCTL_SOCKET");
  app.add_option_function<unsigned>(
         "--timeout", [&](unsigned seconds) { destination.patience = std::chrono::seconds(seconds); },
         "How long to wait for ibsmd. Default: 30, or 300 for slow commands.")
      ->type_name("SECONDS");
  app.add_flag("--json", call.wants_json, "Print JSON.");
  app.fallthrough()->require_subcommand(0, 1);
  app.footer(kFooter);
  for (const Command& command : commands) {
    CLI::App& added =
        *app.add_subcommand(std::string(command.usage.name), std::string(command.usage.summary));
    added.group("Commands")->footer("Example:\n  ibsmctl " + std::string(command.usage.example));
    added.callback([&] { call.command = &command; });
    for (const Parameter& parameter : command.parameters) add_parameter(added, parameter, call.request);
  }
}

// Throws Unreachable, or runtime_error with the daemon's refusal.
json::value result_of(const Invocation& call, const Transport& ask) {
  json::error_code error;
  json::value reply = json::parse(ask(call.destination, json::serialize(call.request) + '\n'), error);
  if (has(reply, "error")) throw std::runtime_error(std::string(reply.at("error").as_string()));
  if (!has(reply, "result"))
    throw Unreachable("what answers at " + call.destination.socket + " is not ibsmd");
  return std::move(reply.at("result"));
}

void follow_events(Invocation call, const Transport& ask, std::ostream& out) {
  call.destination.patience += kLongestWaitForEvent;
  while (out) {
    const json::value result = result_of(call, ask);
    if (!call.wants_json) out << call.command->render(result);
    for (const json::value& event : list(result, "events")) {
      if (call.wants_json) out << to_json(event) << '\n';
    }
    out.flush();
    call.request["after"] = text(result, "last_id");
    call.request.erase("last");
  }
}

ExitCode carry_out(Invocation call, const Transport& ask, std::ostream& out) {
  call.request["command"] = call.command->usage.name;
  if (call.destination.patience.count() == 0)
    call.destination.patience =
        call.command->usage.pace == control::Pace::kSlow ? kPatienceWithSlowCommands : kPatience;
  json::value result;
  if (call.request.contains("follow")) {
    follow_events(call, ask, out);
  } else {
    result = result_of(call, ask);
    out << (call.wants_json ? to_json(result) + '\n' : call.command->render(result)) << std::flush;
  }
  if (!out) throw std::runtime_error("cannot write the output");
  const bool is_unwell = number(result, "problem_count") != 0 || text(result, "health") == "starting";
  return is_unwell ? kHasProblems : kWell;
}

ExitCode complain(const Invocation& call, const std::string& message, ExitCode code, std::ostream& out,
                  std::ostream& errors) {
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) errors << "ibsmctl: " << printable(line) << '\n';
  if (call.wants_json) out << json::serialize(json::object{{"error", printable(message)}}) << '\n';
  return code;
}

}  // namespace

ExitCode run(std::span<const char* const> arguments, const Transport& ask, std::ostream& out,
             std::ostream& errors) {
  const std::vector<Command> commands = catalogue();
  Invocation call;
  CLI::App app("Asks and controls ibsmd, the InfiniBand subnet manager.", "ibsmctl");
  describe_usage(app, commands, call);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
    if (call.command != nullptr) return carry_out(call, ask, out);
    errors << app.help();
    return kRefused;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitCode>(app.exit(error, out, errors));
    return complain(call, std::string(error.what()) + "; see ibsmctl --help", kRefused, out, errors);
  } catch (const Unreachable& error) {
    return complain(call, error.what(), kUnreachable, out, errors);
  } catch (const std::exception& error) {
    return complain(call, error.what(), kRefused, out, errors);
  }
}

}  // namespace ibsmd::ctl
