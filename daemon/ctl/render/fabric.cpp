// What the fabric is.

#include "daemon/ctl/render/phrases.hpp"

namespace ibsmd::control {
namespace {

std::string members_table(const Json& result, const std::string& path) {
  if (!has(result, path)) return "";
  return '\n' + table(list(result, path), {{"MEMBER", "name"},
                                           {"PORT", "port"},
                                           {"PORT GUID", "port_guid"},
                                           {"MEMBERSHIP", "membership"}});
}

}  // namespace

std::string command::Nodes::render(const Json& result) {
  return table(list(result, "nodes"), {{"NAME", "name"},
                                       {"TYPE", "type"},
                                       {"GUID", "guid"},
                                       {"LID", "lids"},
                                       {"LINKS", "links"},
                                       {"PORTS", "ports"},
                                       {"DRAINED", "drained"}});
}

std::string command::Links::render(const Json& result) {
  return table(list(result, "links"), {{"END", "ends/0"},
                                       {"OTHER END", "ends/1"},
                                       {"SPEED", "speed"},
                                       {"Gb/s", "gbps"},
                                       {"STATE", "state"},
                                       {"ROUTES", "routes"},
                                       {"PROBLEMS", "problems"}});
}

std::string command::Partitions::render(const Json& result) {
  return table(list(result, "partitions"), {{"P_KEY", "pkey"},
                                            {"NAME", "name"},
                                            {"FULL", "full_members"},
                                            {"LIMITED", "limited_members"},
                                            {"MATCH NO PORT", "unmatched"}}) +
         members_table(result, "partitions/0/members");
}

std::string command::VirtualPorts::render(const Json& result) {
  if (text(result, "enabled") == "no")
    return "Virtual ports are not managed. Set subnet.virtual_ports to experimental if you want to try "
           "them.\n";
  return "Virtual ports are experimental.\n" +
         table(list(result, "virtual_ports"), {{"HOST", "host"},
                                               {"INDEX", "index"},
                                               {"PORT GUID", "port_guid"},
                                               {"KIND", "kind"},
                                               {"STATE", "state"},
                                               {"LID", "lid"},
                                               {"P_KEYS", "pkeys"},
                                               {"DESCRIPTION", "description"}});
}

std::string command::Groups::render(const Json& result) {
  return table(list(result, "groups"), {{"MLID", "mlid"},
                                        {"MGID", "mgid"},
                                        {"P_KEY", "pkey"},
                                        {"SL", "sl"},
                                        {"MTU", "mtu"},
                                        {"Gb/s", "gbps"},
                                        {"MEMBERS", "member_count"}}) +
         members_table(result, "groups/0/members");
}

std::string command::Route::render(const Json& result) {
  return fmt::format(
             "{} (LID {}) to {} (LID {}): {}, SL {}, MTU {}, {} Gb/s, {}\n", text(result, "from/name"),
             text(result, "from_lid"), text(result, "to/name"), text(result, "to_lid"),
             counted(static_cast<double>(list(result, "hops").size()), "hop", "hops"), text(result, "sl"),
             text(result, "mtu"), text(result, "gbps"),
             has(result, "pkey") ? "P_Key " + text(result, "pkey") : "but no partition lets them talk") +
         table(list(result, "hops"),
               {{"FROM", "from"}, {"TO", "to"}, {"SPEED", "speed"}, {"Gb/s", "gbps"}, {"MTU", "mtu"}});
}

std::string command::Topology::render(const Json& result) {
  return std::string(result.at("topology").as_string());
}

std::string command::Map::render(const Json& result) { return map_page(result); }

std::string command::CablingCheck::render(const Json& result) {
  const double count = number(result, "problem_count");
  const std::string expected =
      fmt::format("{} ({})", has(result, "plan") ? text(result, "plan") : "its baseline",
                  counted(number(result, "cables"), "cable", "cables"));
  std::string lines = count == 0 ? fmt::format("The fabric matches {}.\n", expected)
                                 : fmt::format("The fabric has {} from {}:\n",
                                               counted(count, "difference", "differences"), expected);
  lines += problem_lines(list(result, "differences"));
  if (!list(result, "absent_hosts").empty()) lines += "\nAbsent hosts, which are no problem:\n";
  for (const Json& host : list(result, "absent_hosts")) lines += text(host, "text") + '\n';
  return lines;
}

std::string command::ExportSlurm::render(const Json& result) {
  return std::string(result.at("text").as_string());
}

std::string command::ExportOpenSmDumps::render(const Json& result) {
  return fmt::format("Wrote {} in {}.\n", text(result, "files"), text(result, "folder"));
}

}  // namespace ibsmd::control
