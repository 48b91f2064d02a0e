// What has been measured.

#include "daemon/ctl/render/phrases.hpp"

namespace ibsmd::control {
namespace {

constexpr std::string_view kNothingMeasured =
    "Traffic has not been measured yet: that takes two readings of the counters, health.poll_interval "
    "apart.\n";

std::string errors_text(const Json& port) {
  if (!has(port, "errors")) return "-";
  std::vector<std::string> counts;
  for (const auto& [kind, count] : port.at("errors").as_object())
    counts.push_back(fmt::format("{} {}", printable(kind), to_json(count)));
  return counts.empty() ? "none" : fmt::to_string(fmt::join(counts, ", "));
}

std::string flow_table(std::string_view heading, const json::array& flows, std::size_t most) {
  if (flows.empty()) return "";
  const bool has_routes = has(flows.front(), "routes");
  std::vector<Row> rows{{"FROM", "TO", "SPEED", "Gb/s", "USE", "WAIT/s", "READ"}};
  if (has_routes) rows.front().emplace_back("ROUTES");
  for (const Json& flow : std::span(flows.data(), std::min(flows.size(), most))) {
    rows.push_back(
        {text(flow, "from"), text(flow, "to"), text(flow, "speed"), text(flow, "transmit_gbps"),
         has(flow, "utilisation") ? fmt::format("{:.0f}%", 100 * number(flow, "utilisation")) : "-",
         text(flow, "wait_per_second"),
         has(flow, "age_seconds") ? text(flow, "age_seconds") + " s ago" : "-"});
    if (has_routes) rows.back().push_back(text(flow, "routes"));
  }
  return fmt::format("\n{}:\n{}{}", heading, aligned(rows), more_text(flows.size(), most));
}

}  // namespace

std::string command::Ports::render(const Json& result) {
  std::vector<Row> rows{
      {"PORT", "STATE", "SPEED", "PEER", "TX Gb/s", "RX Gb/s", "WAIT/s", "ERRORS", "WHY NOT ACTIVE"}};
  for (const Json& port : list(result, "ports")) {
    const std::string state = text(port, "state");
    rows.push_back({text(port, "name") + '[' + text(port, "port") + ']',
                    state == "Down" ? "Down/" + text(port, "physical_state") : state, text(port, "speed"),
                    text(port, "peer"), text(port, "transmit_gbps"), text(port, "receive_gbps"),
                    text(port, "wait_per_second"), errors_text(port), text(port, "reason")});
  }
  return aligned(rows);
}

std::string command::Top::render(const Json& result) {
  constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();
  if (number(result, "measured_ports") == 0) return std::string(kNothingMeasured);
  const std::string tables = flow_table("The busiest", list(result, "busiest"), kAll) +
                             flow_table("The most congested", list(result, "most_congested"), kAll);
  return fmt::format("Measured at {}.{}\n{}", counted(number(result, "measured_ports"), "port", "ports"),
                     tables.empty() ? " All are idle." : "", tables);
}

std::string command::Diagnose::render(const Json& result) {
  constexpr std::size_t kMostRows = 10;
  const json::array& causes = list(result, "causes");
  const json::array worst(causes.begin(), causes.begin() + std::min(causes.size(), 2 * kMostRows));
  std::string lines = fmt::format(
      "{} with {}. {}\n", counted(number(result, "hosts"), "host", "hosts"),
      counted(static_cast<double>(list(result, "host_links").size()), "link", "links"),
      causes.empty() ? "No cause was found in the fabric." : "What may slow them, the worst first:");
  lines += problem_lines(worst) + more_text(causes.size(), worst.size());
  if (number(result, "measured_ports") == 0) lines += kNothingMeasured;
  lines += flow_table("The hosts' links", list(result, "host_links"), kMostRows);
  lines +=
      flow_table("The cables that most of the job's routes share", list(result, "shared_links"), kMostRows);
  if (!list(result, "events").empty()) lines += "\nEvents of the last hour:\n" + Events::render(result);
  return lines;
}

}  // namespace ibsmd::control
