#include "daemon/ctl/render.hpp"

#include <fmt/format.h>

#include "daemon/commands/commands.hpp"

namespace ibsmd::ctl {
namespace {

namespace command = control::command;

std::string counted(double count, std::string_view one, std::string_view many) {
  return fmt::format("{:.0f} {}", count, count == 1 ? one : many);
}

std::string span_text(double seconds) {
  const auto minutes = static_cast<unsigned>(seconds / 60);
  if (minutes == 0) return fmt::format("{:.0f} s", seconds);
  if (minutes < 24 * 60) return fmt::format("{} h {} min", minutes / 60, minutes % 60);
  return fmt::format("{} d {} h", minutes / 60 / 24, minutes / 60 % 24);
}

std::string problems_hint(double count) {
  return counted(count, "problem", "problems") + "; see `ibsmctl problems`";
}

std::string sweep_text(const json::value& sweep) {
  return fmt::format("{} and {} in {:.3f} s",
                     counted(number(sweep, "table_blocks"), "table block", "table blocks"),
                     counted(number(sweep, "smps"), "SMP", "SMPs"), number(sweep, "seconds"));
}

std::string outcome_of_sweep(const json::value& result) {
  const double problems = number(result, "sweep/problem_count");
  return fmt::format("Sent {}. The subnet {}.\n", sweep_text(result.at("sweep")),
                     problems == 0 ? "is up" : "has " + problems_hint(problems));
}

std::string manager_text(const json::value& manager) {
  return fmt::format("{} on {} ({}), priority {}", text(manager, "role"), text(manager, "name"),
                     text(manager, "port_guid"), text(manager, "priority"));
}

std::string proof_text(const json::value& status) {
  if (text(status, "routes/whole") == "no") return "fails: some routes do not arrive; see `ibsmctl problems`";
  return text(status, "routes/deadlock_free") == "yes"
             ? "every host reaches every other, with no credit loop"
             : "every host reaches every other, but a credit loop can deadlock";
}

// A heading, and a table of the first few.
std::string plan_section(const json::value& plan, const std::string& path, std::string_view heading,
                         const std::vector<Column>& columns) {
  constexpr std::size_t kMostRows = 50;
  const json::array& all = list(plan, path);
  if (all.empty()) return "";
  const json::array first(all.begin(), all.begin() + std::min(all.size(), kMostRows));
  return fmt::format("\n{}:\n{}{}", heading, table(first, columns),
                     all.size() > kMostRows
                         ? fmt::format("... and {} more (--json lists all)\n", all.size() - kMostRows)
                         : "");
}

void add_subnet_rows(const json::value& status, std::vector<Row>& rows) {
  rows.push_back(
      {"Subnet",
       fmt::format("{}, {}, {}", counted(number(status, "subnet/host_ports"), "host port", "host ports"),
                   counted(number(status, "subnet/switches"), "switch", "switches"),
                   counted(number(status, "subnet/links"), "link", "links"))});
  rows.push_back({"Routes", fmt::format("{}, routed by {} on {}", text(status, "routes/topology"),
                                        text(status, "routes/engine"),
                                        counted(number(status, "routes/lanes"), "lane", "lanes"))});
  rows.push_back({"Proof", proof_text(status)});
  const double on = number(status, "routes/adaptive_switches/on");
  if (const double unsure = number(status, "routes/adaptive_switches/may_be_on"); on + unsure != 0) {
    rows.push_back({"Adaptive routing",
                    fmt::format("is on in {} and may be on in {}; the proof covers only static routes",
                                counted(on, "switch", "switches"), unsure)});
  }
  if (!list(status, "drained").empty()) rows.push_back({"Drained", text(status, "drained")});
}

std::string members_table(const json::value& result, const std::string& path) {
  if (!has(result, path)) return "";
  return '\n' + table(list(result, path), {{"MEMBER", "name"},
                                           {"PORT", "port"},
                                           {"PORT GUID", "port_guid"},
                                           {"MEMBERSHIP", "membership"}});
}

std::string some_of(const json::array& ports) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < std::min(ports.size(), kMostNamed); ++at)
    names.push_back(fmt::format("{}[{}]", text(ports[at], "name"), text(ports[at], "port")));
  if (ports.size() > kMostNamed) names.emplace_back("... (--json lists all)");
  return ports.empty() ? "none" : fmt::format("{}: {}", ports.size(), fmt::join(names, ", "));
}

std::string render(const command::Status& /*request*/, const json::value& status) {
  const double problems = number(status, "problem_count");
  std::vector<Row> rows{
      {"Health", text(status, "health") + (problems == 0 ? "" : ": " + problems_hint(problems))},
      {"Role", manager_text(status)}};
  for (const json::value& peer : list(status, "peers")) rows.push_back({"Peer", manager_text(peer)});
  if (list(status, "peers").empty()) rows.push_back({"Peers", "none"});
  if (has(status, "subnet")) add_subnet_rows(status, rows);
  if (has(status, "mirror")) {
    rows.push_back({"Mirror", has(status, "mirror/lag_seconds")
                                  ? fmt::format("equal to the master's state {:.1f} s ago",
                                                number(status, "mirror/lag_seconds"))
                                  : "no copy of the master's state yet"});
    rows.push_back(
        {"Subnet",
         "ask the master; a standby answers status, problems, events, settings, plan and a few more"});
  }
  if (has(status, "settings/time"))
    rows.push_back({"Settings", fmt::format("version {}, of {}", text(status, "settings/version"),
                                            text(status, "settings/time"))});
  if (has(status, "last_sweep"))
    rows.push_back(
        {"Last sweep", text(status, "last_sweep/time") + "  " + sweep_text(status.at("last_sweep"))});
  rows.push_back(
      {"Last change", fmt::format("{}  {}: {}", text(status, "last_change/time"),
                                  text(status, "last_change/kind"), text(status, "last_change/text"))});
  rows.push_back({"Version", fmt::format("{}, up for {}", text(status, "version"),
                                         span_text(number(status, "uptime_seconds")))});
  return aligned(rows);
}

std::string render(const command::Problems& /*request*/, const json::value& result) {
  std::vector<Row> rows;
  for (const json::value& problem : list(result, "problems")) {
    rows.push_back({text(problem, "kind"), text(problem, "text")});
    if (text(problem, "remedy") != "-") rows.push_back({"", "-> " + text(problem, "remedy")});
  }
  const bool is_standby = text(result, "role") == "standby";
  return (rows.empty() ? "No problems.\n" : aligned(rows)) +
         (is_standby ? "This SM is standby; ask the master about the fabric.\n" : "");
}

// The widths are fixed, so that a follower's lines stay aligned.
std::string render(const command::Events& /*request*/, const json::value& result) {
  std::string lines;
  for (const json::value& event : list(result, "events"))
    lines += fmt::format("{}  {:15}  {}\n", text(event, "time"), text(event, "kind"), text(event, "text"));
  return lines;
}

std::string render(const command::Nodes& /*request*/, const json::value& result) {
  return table(list(result, "nodes"), {{"NAME", "name"},
                                       {"TYPE", "type"},
                                       {"GUID", "guid"},
                                       {"LID", "lids"},
                                       {"LINKS", "links"},
                                       {"PORTS", "ports"},
                                       {"DRAINED", "drained"}});
}

std::string render(const command::Links& /*request*/, const json::value& result) {
  return table(list(result, "links"), {{"END", "ends/0"},
                                       {"OTHER END", "ends/1"},
                                       {"SPEED", "speed"},
                                       {"Gb/s", "gbps"},
                                       {"STATE", "state"},
                                       {"ROUTES", "routes"},
                                       {"PROBLEMS", "problems"}});
}

std::string render(const command::Partitions& /*request*/, const json::value& result) {
  return table(list(result, "partitions"), {{"P_KEY", "pkey"},
                                            {"NAME", "name"},
                                            {"FULL", "full_members"},
                                            {"LIMITED", "limited_members"},
                                            {"MATCH NO PORT", "unmatched"}}) +
         members_table(result, "partitions/0/members");
}

std::string render(const command::Groups& /*request*/, const json::value& result) {
  return table(list(result, "groups"), {{"MLID", "mlid"},
                                        {"MGID", "mgid"},
                                        {"P_KEY", "pkey"},
                                        {"SL", "sl"},
                                        {"MTU", "mtu"},
                                        {"Gb/s", "gbps"},
                                        {"MEMBERS", "member_count"}}) +
         members_table(result, "groups/0/members");
}

std::string render(const command::Route& /*request*/, const json::value& result) {
  return fmt::format(
             "{} (LID {}) to {} (LID {}): {}, SL {}, MTU {}, {} Gb/s, {}\n", text(result, "from/name"),
             text(result, "from_lid"), text(result, "to/name"), text(result, "to_lid"),
             counted(static_cast<double>(list(result, "hops").size()), "hop", "hops"), text(result, "sl"),
             text(result, "mtu"), text(result, "gbps"),
             has(result, "pkey") ? "P_Key " + text(result, "pkey") : "but no partition lets them talk") +
         table(list(result, "hops"),
               {{"FROM", "from"}, {"TO", "to"}, {"SPEED", "speed"}, {"Gb/s", "gbps"}, {"MTU", "mtu"}});
}

std::string render(const command::Topology& /*request*/, const json::value& result) {
  return std::string(result.at("topology").as_string());
}

std::string render(const command::Map& /*request*/, const json::value& result) { return map_page(result); }

std::string render(const command::WhatIf& /*request*/, const json::value& result) {
  std::vector<Row> rows{
      {"Without", text(result, "target")},
      {"Hosts cut off", some_of(list(result, "hosts_cut_off"))},
      {"Switches lost", text(result, "switches_lost")},
      {"Routes moved",
       fmt::format("{} of {} between hosts, by {}", text(result, "routes_moved"), text(result, "routes"),
                   counted(number(result, "table_entries_changed"), "table entry", "table entries"))},
      {"Trunk capacity",
       fmt::format("{} Gb/s, from {}", text(result, "trunk_gbps_after"), text(result, "trunk_gbps_before"))}};
  if (has(result, "bandwidth_share_after")) {
    rows.push_back(
        {"Bandwidth", fmt::format("a flow between random hosts gets {:.1f}% of a link, from {:.1f}%",
                                  100 * number(result, "bandwidth_share_after"),
                                  100 * number(result, "bandwidth_share_before"))});
  }
  if (text(result, "cuts_off_this_sm") == "yes")
    rows.push_back({"Warning", "this SM would be cut off; the rest needs a standby"});
  return aligned(rows);
}

std::string render(const command::Drain& /*request*/, const json::value& result) {
  return fmt::format("{} is drained: no route between hosts uses it.\n", text(result, "target")) +
         outcome_of_sweep(result);
}

std::string render(const command::Undrain& /*request*/, const json::value& result) {
  return fmt::format("{} is no longer drained, and carries {} between hosts.\n", text(result, "target"),
                     counted(number(result, "routes"), "route", "routes")) +
         outcome_of_sweep(result);
}

std::string render(const command::Sweep& /*request*/, const json::value& result) {
  return outcome_of_sweep(result);
}

std::string render(const command::Reroute& /*request*/, const json::value& result) {
  return outcome_of_sweep(result);
}

std::string render(const command::Reload& /*request*/, const json::value& result) {
  return (text(result, "changed") == "yes" ? "Reloaded.\n" : "Reloaded; no setting has changed.\n") +
         (has(result, "sweep") ? outcome_of_sweep(result) : "");
}

std::string render(const command::Settings& /*request*/, const json::value& result) {
  if (!has(result, "time"))
    return "# No ibsmd has been master yet, so the subnet has no settings of its own.\n";
  return fmt::format(
      "# Version {} of the subnet's settings, made at {} by the SM on port {}.\n# Any that is left out has "
      "its default.\n{}",
      text(result, "version"), text(result, "time"), text(result, "port_guid"),
      std::string(result.at("yaml").as_string()));
}

std::string render(const command::Plan& /*request*/, const json::value& result) {
  const auto size_of = [&](const char* path) { return static_cast<double>(list(result, path).size()); };
  std::string lines =
      fmt::format("A {} would change {} and the P_Keys of {}, and restart {}. Nothing has been written.\n",
                  text(result, "of"), counted(size_of("lids"), "LID", "LIDs"),
                  counted(size_of("pkeys"), "port", "ports"), counted(size_of("restarts"), "link", "links"));
  if (const double count = number(result, "adaptive_switches"); count != 0)
    lines += fmt::format("Adaptive routing is or may be on in {}. ibsmd routes statically.\n",
                         counted(count, "switch", "switches"));
  const std::vector<Column> change{
      {"PORT", "name"}, {"NOW", "before"}, {"THEN", "after"}, {"CAUSE", "cause"}};
  lines += plan_section(result, "lids", "LIDs", change) + plan_section(result, "pkeys", "P_Keys", change);
  lines +=
      plan_section(result, "restarts", "Links that would restart", {{"PORT", "name"}, {"CAUSE", "cause"}});
  lines += plan_section(result, "port_settings", "Port settings",
                        {{"FIELD", "what"}, {"PORTS", "count"}, {"CAUSE", "cause"}});
  lines += plan_section(result, "table_blocks", "Tables",
                        {{"TABLE", "what"}, {"BLOCKS", "count"}, {"CAUSE", "cause"}});
  if (size_of("problems") != 0) lines += "\nProblems that would remain:\n";
  for (const json::value& problem : list(result, "problems")) lines += printable(problem.as_string()) + '\n';
  return lines;
}

std::string render(const command::Trace& /*request*/, const json::value& result) {
  if (!has(result, "file")) return "No trace is running.\n";
  const double dropped = number(result, "dropped_packets");
  return fmt::format("The trace in {} {}, with {} in {} bytes{}{}.\n", text(result, "file"),
                     text(result, "running") == "yes" ? "is running" : "has ended",
                     counted(number(result, "packets"), "packet", "packets"), text(result, "bytes"),
                     dropped == 0 ? "" : fmt::format("; {} were left out", dropped),
                     has(result, "ending") ? "; " + text(result, "ending") : "");
}

std::string render(const command::Priority& /*request*/, const json::value& result) {
  const bool has_changed = text(result, "priority") != text(result, "previous");
  return fmt::format("This SM is {} at priority {}{}.\n", text(result, "role"), text(result, "priority"),
                     has_changed ? ", until it restarts; it was at " + text(result, "previous") : "");
}

std::string render(const command::Handover& /*request*/, const json::value& result) {
  return fmt::format(
      "{} is master at priority {}, and this SM is standby at priority {}.\n"
      "A restart of either returns it to the priority in its configuration.\n",
      text(result, "master"), text(result, "master_priority"), text(result, "priority"));
}

std::string render(const command::LogLevel& /*request*/, const json::value& result) {
  const bool has_changed = text(result, "level") != text(result, "previous");
  return fmt::format("The log level is {}{}.\n", text(result, "level"),
                     has_changed ? "; it was " + text(result, "previous") : "");
}

}  // namespace

Renderer renderer_of(std::string_view name) {
  Renderer found = nullptr;
  command::for_each([&]<class Request>(const Request& /*request*/) {
    if (Request::kUsage.name == name)
      found = [](const json::value& result) { return render(Request(), result); };
  });
  return found;
}

}  // namespace ibsmd::ctl
