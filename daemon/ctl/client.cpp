#include "daemon/ctl/client.hpp"

#include <filesystem>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "daemon/commands/commands.hpp"
#include "daemon/ctl/catalogue.hpp"
#include "daemon/ctl/files.hpp"
#include "daemon/ctl/opensm_dumps.hpp"
#include "daemon/ctl/render/table.hpp"
#include "daemon/version/version.hpp"

namespace ibsmd::ctl {
namespace {

namespace json = boost::json;
using control::has, control::list, control::number, control::printable, control::text, control::to_json;

constexpr std::chrono::seconds kPatience{30};
constexpr std::chrono::seconds kPatienceWithSlowCommands{300};
// The daemon holds a follower's request this long when nothing happens.
constexpr std::chrono::seconds kLongestWaitForEvent{5};
constexpr const char* kFooter =
    R"(A node is given by its name, GUID or LID; a cable by either end, as 'leaf1[6]'.

Examples:
  ibsmctl status
  ibsmctl route h0 h31
  ibsmctl diagnose 'gpu[01-32]'
  ibsmctl what-if spine1
  ibsmctl drain 'leaf1[6]'
  ibsmctl drain --help

Exit codes: 0 all is well; 1 status, problems or cabling check found something, or a change of tenants is
incomplete; 2 ibsmd cannot be reached; 3 the command was refused or mistyped.)";

struct Invocation {
  Destination destination;
  bool wants_json = false;
  const Command* command = nullptr;
  json::object request;
  std::string upload;
};

void add_parameter(CLI::App& app, const Parameter& parameter, Invocation& call) {
  const std::string name = control::name_in_request(parameter.spelling);
  const auto keep = [&call, name, kind = parameter.kind](const std::string& given) {
    // The daemon has another working folder.
    call.request[name] = kind == Parameter::Kind::kPath ? std::filesystem::absolute(given).string() : given;
    if (kind != Parameter::Kind::kUpload) return;
    call.upload = read_upload(given);
    call.request["upload"] = std::to_string(call.upload.size());
  };
  if (parameter.kind == Parameter::Kind::kFlag) {
    app.add_flag_callback(parameter.spelling, [keep] { keep(""); }, parameter.help);
    return;
  }
  // An unset shell variable must not quietly select a default.
  const bool is_number = parameter.kind == Parameter::Kind::kNumber;
  const auto check = [is_number](const std::string& given) -> std::string {
    if (is_number && given.find_first_not_of("0123456789") != std::string::npos) return "give a whole number";
    return given.empty() ? "it is empty" : "";
  };
  if (parameter.kind == Parameter::Kind::kWords) {
    const auto keep_all = [keep](const control::Words& words) { keep(boost::join(words, "\n")); };
    app.add_option_function<control::Words>(parameter.spelling, keep_all, parameter.help)
        ->check(check)
        ->required();
    return;
  }
  app.add_option_function<std::string>(parameter.spelling, keep, parameter.help)
      ->type_name(is_number ? "N" : "TEXT")
      ->check(check)
      ->required(parameter.kind == Parameter::Kind::kRequired);
}

// One of two words goes under its family.
CLI::App& add_command(CLI::App& app, const control::Usage& usage) {
  CLI::App* parent = &app;
  for (const auto& [family, summary] : control::command::kFamilies) {
    if (!usage.name.starts_with(std::string(family) + ' ')) continue;
    if (app.get_subcommands([name = family](const CLI::App* each) { return each->get_name() == name; })
            .empty())
      app.add_subcommand(std::string(family), std::string(summary))
          ->group("Commands")
          ->require_subcommand(1)
          ->footer("");
    parent = app.get_subcommand(std::string(family));
  }
  const std::string_view last_word = usage.name.substr(usage.name.find(' ') + 1);
  return *parent->add_subcommand(std::string(last_word), std::string(usage.summary))->group("Commands");
}

void describe_usage(CLI::App& app, const std::vector<Command>& commands, Invocation& call) {
  Destination& destination = call.destination;
  app.set_version_flag("--version", "ibsmctl " + version_and_commit());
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
    CLI::App& added = add_command(app, command.usage);
    added.footer("Example:\n  ibsmctl " + std::string(command.usage.example));
    added.callback([&] { call.command = &command; });
    for (const Parameter& parameter : command.parameters) add_parameter(added, parameter, call);
  }
}

// Throws Unreachable, or runtime_error with the daemon's refusal.
json::value result_of(const Invocation& call, const Transport& ask) {
  json::error_code error;
  json::value reply = json::parse(ask(call.destination, json::serialize(call.request) + '\n' + call.upload),
                                  error, json::make_shared_resource<json::monotonic_resource>());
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
  // The socket tells the daemon only that it is root.
  if (const char* const user = std::getenv("SUDO_USER")) call.request["sudo_user"] = user;
  if (call.destination.patience.count() == 0)
    call.destination.patience =
        call.command->usage.pace == control::Pace::kSlow ? kPatienceWithSlowCommands : kPatience;
  bool is_unwell = false;
  const auto show = [&](const json::value& result) {
    out << (call.wants_json ? to_json(result) + '\n' : call.command->render(result)) << std::flush;
    is_unwell = number(result, "problem_count") != 0 || text(result, "health") == "starting";
  };
  if (call.request.contains("follow")) {
    follow_events(call, ask, out);
  } else if (call.command->usage.name == "bundle") {
    const json::value* const file = call.request.if_contains("file");
    show(write_bundle(result_of(call, ask), file != nullptr ? std::string(file->as_string()) : ""));
  } else if (call.command->usage.name == control::command::ExportOpenSmDumps::kUsage.name) {
    const json::value* const folder = call.request.if_contains("folder");
    show(
        write_opensm_dumps(result_of(call, ask), folder != nullptr ? std::string(folder->as_string()) : "."));
  } else {
    show(result_of(call, ask));
  }
  if (!out) throw std::runtime_error("cannot write the output");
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
