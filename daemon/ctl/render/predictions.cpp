// What would happen.

#include "daemon/ctl/render/phrases.hpp"

namespace ibsmd::control {
namespace {

// A heading, and a table of the first few.
std::string plan_section(const Json& plan, const std::string& path, std::string_view heading,
                         const std::vector<Column>& columns) {
  constexpr std::size_t kMostRows = 50;
  const json::array& all = list(plan, path);
  if (all.empty()) return "";
  const json::array first(all.begin(), all.begin() + std::min(all.size(), kMostRows));
  return fmt::format("\n{}:\n{}{}", heading, table(first, columns), more_text(all.size(), kMostRows));
}

std::string some_of(const json::array& ports) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < std::min(ports.size(), kMostNamed); ++at)
    names.push_back(fmt::format("{}[{}]", text(ports[at], "name"), text(ports[at], "port")));
  if (ports.size() > kMostNamed) names.emplace_back("... (--json lists all)");
  return ports.empty() ? "none" : fmt::format("{}: {}", ports.size(), fmt::join(names, ", "));
}

}  // namespace

std::string command::WhatIf::render(const Json& result) {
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

std::string command::Plan::render(const Json& result) {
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
  for (const Json& problem : list(result, "problems")) lines += printable(problem.as_string()) + '\n';
  return lines;
}

}  // namespace ibsmd::control
