// What any SM can say.

#include "daemon/ctl/render/phrases.hpp"

namespace ibsmd::control {
namespace {

std::string span_text(double seconds) {
  const auto minutes = static_cast<unsigned>(seconds / 60);
  if (minutes == 0) return fmt::format("{:.0f} s", seconds);
  if (minutes < 24 * 60) return fmt::format("{} h {} min", minutes / 60, minutes % 60);
  return fmt::format("{} d {} h", minutes / 60 / 24, minutes / 60 % 24);
}

std::string manager_text(const Json& manager) {
  return fmt::format("{} on {} ({}), priority {}", text(manager, "role"), text(manager, "name"),
                     text(manager, "port_guid"), text(manager, "priority"));
}

std::string route_check_text(const Json& status) {
  if (text(status, "routes/whole") == "no") return "some routes do not arrive; see `ibsmctl problems`";
  return text(status, "routes/deadlock_free") == "yes" ? "all routes arrive, and they cannot deadlock"
                                                       : "all routes arrive, but they can deadlock";
}

std::string size_text(const Json& status) {
  const double embedded = number(status, "subnet/aggregation_nodes");
  return fmt::format(
      "{}{}, {}, {}", counted(number(status, "subnet/host_ports"), "host port", "host ports"),
      embedded == 0 ? "" : " (" + counted(embedded, "is an aggregation node", "are aggregation nodes") + ")",
      counted(number(status, "subnet/switches"), "switch", "switches"),
      counted(number(status, "subnet/links"), "link", "links"));
}

void add_subnet_rows(const Json& status, std::vector<Row>& rows) {
  const std::string engine = text(status, "routes/engine");
  rows.push_back({"Subnet", size_text(status)});
  rows.push_back(
      {"Routes", fmt::format("{}, {}, on {}", text(status, "routes/topology"),
                             engine == "adopted" ? "with the routes that were found in the switches"
                                                 : "routed by " + engine,
                             counted(number(status, "routes/lanes"), "VL", "VLs"))});
  rows.push_back({"Route check", route_check_text(status)});
  const double on = number(status, "routes/adaptive_switches/on");
  if (const double unsure = number(status, "routes/adaptive_switches/may_be_on"); on + unsure != 0) {
    rows.push_back({"Adaptive routing",
                    fmt::format("is on in {} and may be on in {}; the check covers only static routes",
                                counted(on, "switch", "switches"), unsure)});
  }
  if (const double capable = number(status, "virtual_ports/capable_ports"); capable != 0) {
    rows.push_back(
        {"Virtual ports",
         text(status, "virtual_ports/enabled") == "yes"
             ? fmt::format("{} (experimental)", text(status, "virtual_ports/count"))
             : fmt::format("{} could have some; they stay down unless subnet.virtual_ports is experimental",
                           counted(capable, "port", "ports"))});
  }
  if (!list(status, "drained").empty()) rows.push_back({"Drained", text(status, "drained")});
}

}  // namespace

std::string command::Status::render(const Json& result) {
  const double problems = number(result, "problem_count");
  std::vector<Row> rows{
      {"Health", text(result, "health") + (problems == 0 ? "" : ": " + problems_hint(problems))},
      {"Role", manager_text(result)}};
  for (const Json& peer : list(result, "peers")) rows.push_back({"Peer", manager_text(peer)});
  if (list(result, "peers").empty()) rows.push_back({"Peers", "none"});
  if (has(result, "subnet")) add_subnet_rows(result, rows);
  if (has(result, "mirror")) {
    rows.push_back({"Mirror", has(result, "mirror/lag_seconds")
                                  ? fmt::format("equal to the master's state {:.1f} s ago",
                                                number(result, "mirror/lag_seconds"))
                                  : "no copy of the master's state yet"});
    rows.push_back(
        {"Subnet",
         "ask the master; a standby answers status, problems, events, settings, plan and a few more"});
  }
  if (has(result, "settings/time"))
    rows.push_back({"Settings", fmt::format("version {}, of {}", text(result, "settings/version"),
                                            text(result, "settings/time"))});
  if (has(result, "last_sweep"))
    rows.push_back(
        {"Last sweep", text(result, "last_sweep/time") + "  " + sweep_text(result.at("last_sweep"))});
  rows.push_back(
      {"Last change", fmt::format("{}  {}: {}", text(result, "last_change/time"),
                                  text(result, "last_change/kind"), text(result, "last_change/text"))});
  rows.push_back(
      {"Version", fmt::format("{}, up for {}",
                              text(result, "version") +
                                  (has(result, "commit") ? " (commit " + text(result, "commit") + ")" : ""),
                              span_text(number(result, "uptime_seconds")))});
  return aligned(rows);
}

std::string command::Problems::render(const Json& result) {
  return (list(result, "problems").empty() ? "No problems.\n" : problem_lines(list(result, "problems"))) +
         (text(result, "role") == "standby" ? "This SM is standby; ask the master about the fabric.\n" : "");
}

// The widths are fixed, so that a follower's lines stay aligned.
std::string command::Events::render(const Json& result) {
  std::string lines;
  for (const Json& event : list(result, "events"))
    lines += fmt::format("{}  {:15}  {}\n", text(event, "time"), text(event, "kind"), text(event, "text"));
  return lines;
}

std::string command::Settings::render(const Json& result) {
  if (!has(result, "time"))
    return "# No ibsmd has been master yet, so the subnet has no settings of its own.\n";
  return fmt::format(
      "# Version {} of the subnet's settings, made at {} by the SM on port {}.\n# Any that is left out has "
      "its default.\n{}",
      text(result, "version"), text(result, "time"), text(result, "port_guid"),
      std::string(result.at("yaml").as_string()));
}

std::string command::Bundle::render(const Json& result) {
  return fmt::format("Wrote {}, with {}.\nIt holds no key, but it does name your hosts.\n",
                     text(result, "file"), text(result, "files"));
}

}  // namespace ibsmd::control
