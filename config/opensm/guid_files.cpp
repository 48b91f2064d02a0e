#include "config/fabric_values.hpp"
#include "config/opensm/files.hpp"
#include "config/opensm/reading.hpp"
#include "config/text.hpp"

namespace ibsmd::config {
namespace {

// Why the line gives no name, if it does not.
std::optional<std::string> read_node_name(std::string_view line, std::map<Guid, std::string>& names) {
  auto [word, rest] = cut(line, " \t,");
  if (rest.starts_with(',')) rest = trim(rest.substr(1));
  const auto guid = OneGuid::parse(word, Spelling::kOpenSm);
  if (!guid) return cannot_be("a GUID", word, OneGuid::expected(Spelling::kOpenSm));
  const std::size_t closing = rest.find('"', 1);
  const std::string_view name = rest.starts_with('"') ? rest.substr(1, closing - 1) : rest;
  if (name.empty() || (rest.starts_with('"') && closing == rest.npos))
    return "the name is missing or not closed; write the GUID, then the name in double quotes";
  if (names.emplace(*guid, name).second) return std::nullopt;
  return fmt::format("{} already has a name, which it keeps; remove one of the two", *guid);
}

std::vector<Guid> read_guid_list(std::string_view text, const Source& source) {
  std::vector<Guid> guids;
  bool opensm_reads_on = true;
  for (const Line& line : content_lines(text)) {
    const auto [word, rest] = cut(line.text, " \t,");
    const auto guid = OneGuid::parse(word, Spelling::kOpenSm);
    if (!guid) {
      source.refuse(line.number, cannot_be("a GUID", word, OneGuid::expected(Spelling::kOpenSm)));
      continue;
    }
    const std::string_view next = rest.substr(std::min(rest.size(), rest.find_first_not_of(" \t,;")), 2);
    if (lower_case(next) == "0x") {
      source.refuse(line.number, "this line has two GUIDs; give each its own");
    } else if (opensm_reads_on && cut(line.text, " \t").first.find_first_of(",:") != std::string_view::npos) {
      opensm_reads_on = false;
      report_readings(source, line.number, Stakes::kHarmless,
                      {"take this GUID and those below", "stops reading here",
                       "write each GUID as 0x and its digits, with no comma or colon"});
    }
    guids.push_back(*guid);
  }
  return guids;
}

}  // namespace

void read_root_guids(std::string_view text, const Source& source) {
  const std::vector<Guid>& roots = source.draft.config.routing.roots = read_guid_list(text, source);
  if (roots.empty()) source.warn(0, "names no root, so the routing engine will choose its own");
}

void read_routing_order(std::string_view text, const Source& source) {
  source.draft.config.routing.order = read_guid_list(text, source);
}

void read_compute_ports(std::string_view text, const Source& source) {
  source.draft.config.routing.compute_ports = read_guid_list(text, source);
}

void read_io_ports(std::string_view text, const Source& source) {
  source.draft.config.routing.io_ports = read_guid_list(text, source);
}

void read_prefix_routes(std::string_view text, const Source& source) {
  std::vector<PrefixRoute>& routes = source.draft.config.subnet.prefix_routes;
  routes.clear();
  for (const Line& line : content_lines(text)) {
    if (routes.size() == PrefixRoutes::kMost)
      return source.refuse(
          line.number,
          fmt::format("there are more than {} routes; use * for the commonest router", PrefixRoutes::kMost));
    if (const auto route = PrefixRoutes::parse_one(line.text, Spelling::kOpenSm)) {
      routes.push_back(*route);
    } else {
      source.refuse(line.number, cannot_be("a route", line.text, PrefixRoutes::expected(Spelling::kOpenSm)));
    }
  }
}

void read_node_name_map(std::string_view text, const Source& source) {
  constexpr std::size_t kMostListed = 20;
  std::map<Guid, std::string>& names = source.draft.config.node_names;
  names.clear();
  std::size_t skipped = 0;
  for (const Line& line : content_lines(text)) {
    const std::optional<std::string> problem = read_node_name(line.text, names);
    if (problem && ++skipped <= kMostListed) source.warn(line.number, "this line is skipped: " + *problem);
  }
  if (skipped > kMostListed)
    source.warn(0,
                fmt::format("{} lines are skipped, of which the first {} are listed", skipped, kMostListed));
}

}  // namespace ibsmd::config
