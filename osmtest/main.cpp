#include <iostream>
#include <random>

#include <CLI/CLI.hpp>

#include "osmtest/live.hpp"
#include "osmtest/validator.hpp"
#include "vendor/umad/port.hpp"

namespace ibsmd::osmtest {
namespace {

constexpr int kCannotRun = 2;

struct CommandLine {
  std::vector<std::string> flows;
  umad::Choice port;
  Options options{.seed = std::random_device()()};
  bool read_only = false;
  bool hold_is_sm = false;
  bool json = false;
};

std::string flow_help() {
  std::string text = "Flows (those marked * change the SA's state, and undo their changes):\n";
  for (const Flow& flow : all_flows()) {
    text += fmt::format("  {} {:<17}{}\n", flow.changes_state ? '*' : ' ', flow.name, flow.purpose);
  }
  return text + "\nExits with 0 if no flow failed, 1 if one did, and 2 if it could not start.";
}

void add_flags(CLI::App& app, CommandLine& line) {
  std::vector<std::string> names;
  for (const Flow& flow : all_flows()) names.emplace_back(flow.name);
  const CLI::Validator is_flow = CLI::IsMember(names).description("");
  const CLI::Range up_to_a_million(1, 1'000'000, "");
  Options& options = line.options;

  auto* const flows =
      app.add_option("flow", line.flows, "The flows to run; by default, all.")->check(is_flow);
  app.add_flag("--read-only", line.read_only, "Run every flow that changes nothing.")->excludes(flows);
  app.add_flag("--json", line.json, "Print one JSON document instead of a line for each flow.");
  app.add_option("-C,--device", line.port.device, "The local device, such as mlx5_0.");
  app.add_option_function<PortNumber>(
      "-P,--port", [&](PortNumber number) { line.port.number = number; }, "The local port's number.");
  app.add_option_function<std::uint64_t>(
      "-g,--guid", [&](std::uint64_t guid) { line.port.guid = Guid(guid); }, "The local port's GUID.");
  app.add_option("--m-key", options.m_key.value, "The M_Key that protects the nodes (default 0).");
  app.add_option("--sa-key", options.sa_key.value, "The key that the SA trusts (default 1).");
  app.add_option("--sample", options.sample, "How many nodes each flow examines (default 32).")
      ->check(up_to_a_million);
  app.add_option("--seed", options.seed, "Repeat the random choices of an earlier run.");
  app.add_option("--timeout", options.timeout, "Milliseconds for each of a request's 3 tries (default 1000).")
      ->check(up_to_a_million);
  app.add_option("--patience", options.patience,
                 "Seconds to wait for tables, Reports and leases (default 10).")
      ->check(up_to_a_million);
  app.add_flag("--hold-issm", line.hold_is_sm,
               "Mark the port as an SM's. For ibsim, which gives Reports to no other.");
  app.set_version_flag("--version", "ibsmtest " IBSMD_VERSION);
  app.footer(flow_help());
}

std::vector<Flow> chosen_flows(const CommandLine& line) {
  std::vector<Flow> flows;
  std::ranges::copy_if(all_flows(), std::back_inserter(flows), [&](const Flow& flow) {
    if (line.read_only) return !flow.changes_state;
    return line.flows.empty() || std::ranges::count(line.flows, flow.name) != 0;
  });
  return flows;
}

int run(const CommandLine& line) {
  const vendor::SteadyClock clock;
  vendor::Reactor reactor(clock);
  const std::unique_ptr<vendor::Port> port = umad::open_port(reactor, line.port, vendor::PortRole::kClient);
  if (line.hold_is_sm) port->claim_is_sm();
  const auto print = [&](const Result& result) {
    if (!line.json) std::cout << to_line(result) << '\n' << std::flush;
  };

  const std::vector<Result> results =
      validate(live_surroundings(reactor, clock, *port), line.options, chosen_flows(line), print);
  if (line.json) std::cout << to_json(results, line.options.seed) << '\n';
  if (caught_signal() != 0) return 128 + caught_signal();
  if (succeeded(results)) return EXIT_SUCCESS;
  if (!line.json) std::cerr << "ibsmtest: to repeat this run, give --seed " << line.options.seed << '\n';
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace ibsmd::osmtest

int main(int argc, char** argv) {
  namespace osmtest = ibsmd::osmtest;
  try {
    CLI::App app("Judges a subnet manager, and its subnet administrator, from a host on the fabric.",
                 "ibsmtest");
    osmtest::CommandLine line;
    osmtest::add_flags(app, line);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? EXIT_SUCCESS : osmtest::kCannotRun;
    }
    return osmtest::run(line);
  } catch (const std::exception& error) {
    std::cerr << "ibsmtest: " << error.what() << '\n';
    return osmtest::kCannotRun;
  }
}
