#include "daemon/ctl/render/phrases.hpp"

namespace ibsmd::control {

std::string command::TenantList::render(const Json& result) {
  if (list(result, "tenants").empty()) return "There are no tenants.\n";
  std::string lines = table(list(result, "tenants"), {{"TENANT", "name"},
                                                      {"P_KEY", "pkey"},
                                                      {"PORTS", "member_count"},
                                                      {"IPOIB", "ipoib"},
                                                      {"MTU", "mtu"},
                                                      {"Gb/s", "gbps"},
                                                      {"SL", "sl"}});
  for (const Json& tenant : list(result, "tenants")) {
    if (list(tenant, "members").empty()) continue;
    lines += fmt::format("\nIn {}:\n", text(tenant, "name"));
    lines += table(list(tenant, "members"), {{"MEMBER", "name"},
                                             {"PORT GUID", "port_guid"},
                                             {"MEMBERSHIP", "membership"},
                                             {"INDEX 0", "index0"}});
  }
  return lines;
}

std::string command::TenantChange::render(const Json& result) {
  const bool is_dry_run = text(result, "dry_run") == "yes";
  const bool has_changes = !list(result, "changes").empty();
  std::string lines = !has_changes ? "Nothing needs to change.\n"
                      : is_dry_run ? "This would be done:\n"
                                   : "Done:\n";
  for (const Json& change : list(result, "changes")) lines += "  " + text(change, "text") + '\n';
  for (const Json& note : list(result, "notes")) lines += "Note: " + printable(note.as_string()) + ".\n";
  if (text(result, "stored") == "no")
    lines += "It is in force, but not on the disk; see `ibsmctl problems`.\n";
  if (text(result, "mirrored") == "no")
    lines += "A standby does not have it yet. Repeat the command to check again.\n";
  if (list(result, "pending").empty()) return lines;
  return lines + "\nStill to come:\n" +
         table(list(result, "pending"), {{"PORT GUID", "port_guid"}, {"NAME", "name"}, {"WHY", "reason"}});
}

}  // namespace ibsmd::control
